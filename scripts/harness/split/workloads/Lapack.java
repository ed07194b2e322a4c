import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.Callable;
import org.netlib.lapack.Dgeev;
import org.netlib.lapack.Dtrsyl;
import org.netlib.util.doubleW;
import org.netlib.util.intW;

/** `dgeev` finds the eigenvalues and eigenvectors of a random matrix, and `dtrsyl` solves a Sylvester equation. */
public final class Lapack implements Callable<Integer> {
  private static final int N = 120;
  private final boolean isEigen;
  private final double[] general, left, right;

  public Lapack(String routine) {
    Random random = new Random(1);
    isEigen = routine.equals("dgeev");
    general = random.doubles(N * N, -1, 1).toArray();
    left = schurForm(random);
    right = schurForm(random);
  }

  /** Upper triangular but for some blocks of two by two, so that all four cases of `dtrsyl` run. */
  private static double[] schurForm(Random random) {
    double[] matrix = new double[N * N];
    for (int column = 0; column < N; column++) {
      for (int row = 0; row < column; row++) matrix[row + column * N] = random.nextDouble(-1, 1);
      matrix[column + column * N] = random.nextDouble(5, 10);
    }
    for (int i = 0; i + 1 < N; i += 3) {
      matrix[i + 1 + (i + 1) * N] = matrix[i + i * N];
      matrix[i + 1 + i * N] = -matrix[i + (i + 1) * N];
    }
    return matrix;
  }

  @Override
  public Integer call() {
    double[] matrix = general.clone();
    intW info = new intW(0);
    double[][] results = {matrix};
    if (isEigen) {
      double[] real = new double[N], imaginary = new double[N], vl = new double[N * N], vr = new double[N * N], work = new double[64 * N];
      Dgeev.dgeev("V", "V", N, matrix, 0, N, real, 0, imaginary, 0, vl, 0, N, vr, 0, N, work, 0, work.length, info);
      results = new double[][] {real, imaginary, vl, vr};
    } else {
      Dtrsyl.dtrsyl("N", "N", 1, N, N, left, 0, N, right, 0, N, matrix, 0, N, new doubleW(0), info);
    }
    if (info.val != 0) throw new AssertionError("LAPACK reports " + info.val);
    return Arrays.deepHashCode(results);
  }
}
