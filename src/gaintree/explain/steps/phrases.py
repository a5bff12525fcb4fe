"""The sentences of a worked solution, in English and in Chinese."""

from gaintree.model.wording import Language

_PHRASES = {
    "title": ("{learner}, step by step: predicting {target}", "{learner} 逐步求解：预测 {target}"),
    "comma": (", ", "，"),
    "list": (", ", "、"),
    "and": (" and ", " 且 "),
    "space": (" ", ""),
    "about gain": (
        "D stands for the rows at a node and H(D) for their entropy, in bits. H(D | A) is the "
        "weighted entropy left after splitting on column A, and the information gain is the drop "
        "from one to the other.",
        "记结点上的样本集为 D，其信息熵为 H(D)，单位为比特。按属性 A 划分后，各分支信息熵的加权平均"
        "为条件熵 H(D | A)，两者之差即信息增益 Gain(A)。",
    ),
    "about ratio": (
        "The gain ratio divides the gain by the split information, which is the entropy of the "
        "branch sizes.",
        "增益率 GainRatio(A) 是信息增益与分裂信息 SplitInfo(A)（又称固有值）之比。",
    ),
    "about gini": (
        "D stands for the rows at a node and Gini(D) for their Gini index. Gini(D | A) is the "
        "weighted Gini index after the best two-way split on column A, and the gain is the drop "
        "from one to the other.",
        "记结点上的样本集为 D，其基尼指数为 Gini(D)。按属性 A 作最优二分后，两个分支基尼指数的加权"
        "平均为 Gini(D | A)，两者之差记为 Gain(A)。",
    ),
    "about variance": (
        "D stands for the rows at a node and Var(D) for the variance of their targets. Var(D | A) "
        "is the weighted variance after the best two-way split on column A, and the gain is the "
        "drop from one to the other.",
        "记结点上的样本集为 D，其目标值的方差为 Var(D)。按属性 A 作最优二分后，两个分支方差的加权"
        "平均为 Var(D | A)，两者之差记为 Gain(A)。",
    ),
    "about rounding": (
        "Numbers are rounded only for display.",
        "数值仅在显示时四舍五入。",
    ),
    "about weights": ("Counts are sums of row weights.", "各计数均为样本权重之和。"),
    "about fractions": (
        "A row with a missing value goes down every branch in proportion to the known rows, so "
        "some counts are fractions.",
        "取值缺失的样本按已知样本的比例分入各个分支，因此有些计数不是整数。",
    ),
    "about part": (
        "This page works {shown} of the {total} nodes in the grown tree. For more, give a "
        "number of levels (--levels) or one node (--node).",
        "生成的树共有 {total} 个结点，这里列出其中 {shown} 个。可用 --levels 指定层数，或用 --node "
        "指定结点。",
    ),
    "root": ("Node 0: all rows", "结点 0：全部样本"),
    "node": ("Node {node}: {path}", "结点 {node}：{path}"),
    "counts": ("{rows}: {counts}.", "共 {rows}，其中：{counts}。"),
    "count": ("{label} ({count})", "“{label}” {count} 个"),
    "spread": ("{rows}, with mean {mean}.", "共 {rows}，均值为 {mean}。"),
    "one row": ("1 row", "1 个样本"),
    "rows": ("{count} rows", "{count} 个样本"),
    "weighing": ("{rows} of weight {weight}", "{rows}（总权重 {weight}）"),
    "its impurity": ("Their {impurity} is:", "{impurity}为："),
    "entropy": ("entropy", "信息熵"),
    "gini": ("Gini index", "基尼指数"),
    "squared_error": ("variance", "方差"),
    "weighted entropy": ("weighted entropy", "条件熵"),
    "weighted gini": ("weighted Gini index", "划分后的基尼指数"),
    "weighted squared_error": ("weighted variance", "划分后的方差"),
    "gain entropy": ("gain", "信息增益"),
    "gain gini": ("gain", "基尼指数下降"),
    "gain squared_error": ("gain", "方差下降"),
    "branch": ("branch", "分支"),
    "total": ("total", "合计"),
    "mean": ("mean", "均值"),
    "column": ("column", "属性"),
    "penalty": ("penalty", "修正项"),
    "split info": ("split info", "分裂信息"),
    "gain ratio": ("gain ratio", "增益率"),
    "try": ("Splitting on {column}:", "按 {column} 划分："),
    "try cut": (
        "Splitting on {column}, at the best of {count} cuts:",
        "按 {column} 划分（取 {count} 个候选划分点中的最优者）：",
    ),
    "more branches": ("... {count} more", "…… 另 {count} 个"),
    "set aside": (
        "Rows with a missing value are set aside. K stands for the others, and the gain on K is "
        "scaled by their share:",
        "先不计取值缺失的样本，记其余样本为 K，再将 K 上的信息增益乘以其所占比例：",
    ),
    "about penalty": (
        "A number pays a penalty of log2(cuts tried) / rows, which is taken from its gain before "
        "it is compared.",
        "连续属性的信息增益须先减去修正项 log2(候选划分点数) / 样本数，再参与比较。",
    ),
    "summary": ("Side by side:", "汇总比较："),
    "best only": ("The best {count} of {total} columns:", "{total} 个属性中最优的 {count} 个："),
    "chosen": ("chosen", "选中"),
    "below average": ("gain below average", "增益低于平均值"),
    "spent": ("no gain after the penalty", "修正后无增益"),
    "many-valued": ("too many values to count in the average", "取值过多，不计入平均值"),
    "no split": (
        "No split is possible here on {columns}.",
        "此处无法按 {columns} 作有效划分。",
    ),
    "forced": (
        "Split on {column}, as first_split asks.",
        "按 first_split 的指定，以 {column} 划分。",
    ),
    "only": (
        "Split on {column}, the only column that can divide these rows.",
        "只有 {column} 能划分这些样本，故按 {column} 划分。",
    ),
    "highest gain": (
        "Split on {column}, which has the highest gain, {value}.",
        "{column} 的信息增益最大，为 {value}，故选它作为划分属性。",
    ),
    "highest ratio": (
        "Split on {column}, which has the highest gain ratio, {value}.",
        "{column} 的增益率最大，为 {value}，故选它作为划分属性。",
    ),
    "lowest": (
        "Split on {column}, which leaves the lowest {impurity}, {value}.",
        "按 {column} 划分后的{impurity}最小，为 {value}，故选它作为划分属性。",
    ),
    "above average": (
        "The average gain is {average}. Of the columns that reach it, {column} has the highest "
        "gain ratio, {value}, so the node splits on {column}.",
        "各候选属性的平均信息增益为 {average}。在增益不低于平均值的属性中，{column} 的增益率最大，"
        "为 {value}，故选它作为划分属性。",
    ),
    "tie": (
        "It ties with {columns}, and a tie goes to the earlier column.",
        "它与 {columns} 并列，并列时取表中靠前的属性。",
    ),
    "no gain yet": (
        "No column gains anything alone, but columns may do so together, so growth goes on.",
        "各属性单独都没有增益，但组合起来可能有，所以继续划分。",
    ),
    "children": ("Its branches lead to nodes {nodes}.", "各分支依次通向结点 {nodes}。"),
    "range": ("{first} to {last}", "{first} 至 {last}"),
    "pair": ("{first} and {last}", "{first} 和 {last}"),
    "pure": ("There is only one class here", "样本全属于同一类"),
    "constant": ("Every row has the same target", "样本的目标值全部相同"),
    "deep": ("The limit max_depth={limit} is reached", "已达到最大深度 {limit}"),
    "few": ("A node needs at least {limit} rows to split", "样本数少于划分所需的 {limit} 个"),
    "alike": ("No column separates these rows", "这些样本在所有属性上取值相同，无法再分"),
    "small": (
        "No useful split leaves enough rows in its branches (at least {limit})",
        "没有既有用、又使各分支样本足够多（至少 {limit} 个）的划分",
    ),
    "useless": ("No eligible column has any gain", "没有哪个合格的属性能带来信息增益"),
    "refused": (
        "The first_split column cannot divide the rows",
        "first_split 指定的属性无法划分样本",
    ),
    "full": (
        "The limit max_leaves={limit} leaves no room for this split",
        "叶结点数上限为 {limit}，容不下这次划分",
    ),
    "leaf": ("{why}, so this is a leaf: {answer}.", "{why}，故标记为叶结点，类别为“{answer}”。"),
    "majority leaf": (
        "{why}, so this is a leaf with the majority class: {answer}.",
        "{why}，故标记为叶结点，取多数类“{answer}”。",
    ),
    "tied leaf": (
        "{why}, so this is a leaf. The largest classes tie, and the earlier one wins: {answer}.",
        "{why}，故标记为叶结点。最多的几类样本数相同，取排在前面的“{answer}”。",
    ),
    "mean leaf": (
        "{why}, so this is a leaf that predicts the mean, {answer}.",
        "{why}，故标记为叶结点，预测值取均值 {answer}。",
    ),
    "pruning": ("Pruning", "剪枝"),
    "about collapse": (
        "First, a subtree that makes no fewer training errors than one leaf is collapsed:",
        "首先，若子树的训练错误数不少于单个叶结点，就将它合并为叶结点：",
    ),
    "about c45": (
        "From the leaves up, each split's errors on new rows are estimated pessimistically "
        "(confidence {confidence}) in three ways: with its subtree kept, as one leaf, and with its "
        "largest branch raised to take its place. A simpler choice wins unless it is more than "
        "{slack} worse:",
        "自下而上，对每个内部结点作悲观错误估计（置信因子 {confidence}），比较三种做法：保留子树、"
        "剪为叶结点、用最大的分支取代该结点（子树提升）。只要估计的错误数多出不超过 {slack}，就取较"
        "简单的做法：",
    ),
    "about raising": (
        "A raised subtree is pruned again with all the rows that then reach it. For its nodes, "
        "the table shows that last comparison.",
        "被提升的子树要用此时到达它的全部样本重新剪枝；对其中的结点，表中列出的是最后一次比较。",
    ),
    "about cart": (
        "A subtree costs the {impurity} of its leaves, each weighted by its share of all rows, "
        "plus alpha = {alpha} per leaf. From the leaves up, a split is kept only if it costs less "
        "than one leaf:",
        "子树的代价为各叶结点的{impurity}按样本占比加权求和，再为每个叶结点加上 α = {alpha}。自下而"
        "上，只有代价低于单个叶结点的子树才予以保留：",
    ),
    "about limit": (
        "Last, only the best splits that fit within max_leaves={limit} are kept.",
        "最后，在叶结点数不超过 {limit} 的前提下，只保留增益最大的那些划分。",
    ),
    "node number": ("node", "结点"),
    "test": ("splits on", "划分属性"),
    "as subtree": ("as a subtree", "保留子树"),
    "as leaf": ("as a leaf", "剪为叶结点"),
    "raised": ("raised", "子树提升"),
    "decision": ("decision", "结论"),
    "outcome keep": ("keep", "保留"),
    "outcome leaf": ("prune to a leaf", "剪枝"),
    "outcome raise": ("raise the largest branch", "提升最大分支"),
    "outcome collapse": ("collapse", "合并"),
    "result": ("The finished tree", "最终的决策树"),
    "always": ("always", "全部样本"),
    "answer": ("{test} -> {answer} ({rows})", "{test} -> {answer}（{rows}）"),
}


def say(lang: Language, key: str, **values: object) -> str:
    return _PHRASES[key][lang == "zh"].format(**values)
