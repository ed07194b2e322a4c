import java.io.File;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.analysis.CoverageBuilder;
import org.jacoco.core.analysis.IClassCoverage;
import org.jacoco.core.analysis.ILine;
import org.jacoco.core.analysis.IMethodCoverage;
import org.jacoco.core.data.ExecutionDataStore;

/**
 * Compares what JaCoCo counts in two jars or folders: Coverage OLD NEW. Fails unless every method has
 * the same lines, and the same number of branches in all and on each line.
 */
public final class Coverage {
  private final Map<String, String> methods = new TreeMap<>();
  private long lines;
  private long branches;

  private Coverage(String path) throws IOException {
    CoverageBuilder builder = new CoverageBuilder();
    new Analyzer(new ExecutionDataStore(), builder).analyzeAll(new File(path));
    for (IClassCoverage type : builder.getClasses()) {
      lines += type.getLineCounter().getTotalCount();
      branches += type.getBranchCounter().getTotalCount();
      for (IMethodCoverage method : type.getMethods()) {
        methods.put(type.getName() + "." + method.getName() + method.getDesc(), describe(method));
      }
    }
  }

  private static String describe(IMethodCoverage method) {
    StringBuilder text = new StringBuilder().append(method.getBranchCounter().getTotalCount());
    for (int number = method.getFirstLine(); number <= method.getLastLine(); number++) {
      ILine line = method.getLine(number);
      if (line.getInstructionCounter().getTotalCount() > 0) {
        text.append(' ').append(number).append(':').append(line.getBranchCounter().getTotalCount());
      }
    }
    return text.toString();
  }

  public static void main(String[] args) throws IOException {
    Coverage before = new Coverage(args[0]), after = new Coverage(args[1]);
    int differing = 0;
    for (Map.Entry<String, String> method : before.methods.entrySet()) {
      String now = after.methods.get(method.getKey());
      if (!method.getValue().equals(now) && ++differing <= 20) {
        System.err.printf("%s%n  was %.300s%n  is  %.300s%n", method.getKey(), method.getValue(), now);
      }
    }
    System.out.printf("JaCoCo counts %,d lines and %,d branches before, %,d and %,d after; %,d of %,d methods differ%n",
        before.lines, before.branches, after.lines, after.branches, differing, before.methods.size());
    boolean same = before.lines == after.lines && before.methods.keySet().equals(after.methods.keySet());
    System.exit(same && differing == 0 && !before.methods.isEmpty() ? 0 : 1);
  }
}
