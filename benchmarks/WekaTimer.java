import java.io.FileReader;
import weka.classifiers.Classifier;
import weka.core.Instances;

/** Prints the least seconds that a Weka classifier takes to build, once the JVM is warm. */
public class WekaTimer {
    public static void main(String[] arguments) throws Exception {
        Instances table = new Instances(new FileReader(arguments[1]));
        table.setClassIndex(table.numAttributes() - 1);
        double least = Double.MAX_VALUE;
        for (int run = 0; run < 6; run++) {
            Classifier tree = (Classifier) Class.forName(arguments[0]).getConstructor().newInstance();
            long began = System.nanoTime();
            tree.buildClassifier(table);
            least = Math.min(least, (System.nanoTime() - began) / 1e9);
        }
        System.out.println(least);
    }
}
