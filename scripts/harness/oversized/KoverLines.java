import com.intellij.rt.coverage.data.BranchData;
import com.intellij.rt.coverage.data.LineData;
import com.intellij.rt.coverage.util.ProjectDataLoader;
import java.io.File;

/** Prints each line that Kover has recorded as run, with the number of its branches that were: KoverLines REPORT CLASS. */
public final class KoverLines {
  private KoverLines() {}

  public static void main(String[] args) {
    for (Object entry : ProjectDataLoader.load(new File(args[0])).getClassData(args[1]).getLines()) {
      LineData line = (LineData) entry;
      if (line != null && line.getHits() > 0) {
        BranchData branches = line.getBranchData();
        System.out.println(line.getLineNumber() + " " + (branches == null ? 0 : branches.getCoveredBranches()));
      }
    }
  }
}
