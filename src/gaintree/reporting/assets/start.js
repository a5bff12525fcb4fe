const tree = new TreeView(showDetails);
setUpForm(window.exportedModel, (ends) => tree.light(ends));
setUpRules((card) => {
  byId("tree").scrollIntoView();
  tree.choose(card, { focus: true });
});
