import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.analysis.CoverageBuilder;
import org.jacoco.core.analysis.IClassCoverage;
import org.jacoco.core.analysis.ICounter;
import org.jacoco.core.tools.ExecFileLoader;

/** Prints each line that JaCoCo reports, and whether it is covered: CoveredLines EXEC_FILE CLASSES. */
public final class CoveredLines {
  public static void main(String[] args) throws IOException {
    ExecFileLoader execution = new ExecFileLoader();
    execution.load(new File(args[0]));
    CoverageBuilder builder = new CoverageBuilder();
    new Analyzer(execution.getExecutionDataStore(), builder).analyzeAll(new File(args[1]));
    PrintWriter out = new PrintWriter(System.out);
    out.println("class\tline\tcovered");
    for (IClassCoverage type : builder.getClasses()) {
      for (int line = type.getFirstLine(); line <= type.getLastLine(); line++) {
        ICounter instructions = type.getLine(line).getInstructionCounter();
        if (instructions.getTotalCount() > 0) out.println(type.getName() + "\t" + line + "\t" + (instructions.getCoveredCount() > 0));
      }
    }
    out.flush();
  }
}
