import java.util.Arrays;
import java.util.concurrent.Callable;

/** Times a workload: Rounds CLASS ARGUMENT SECONDS. Prints its checksum and the median milliseconds of a round, once it is warm. */
public final class Rounds {
  public static void main(String[] args) throws Exception {
    Callable<?> workload = (Callable<?>) Class.forName(args[0]).getConstructor(String.class).newInstance(args[1]);
    Object checksum = workload.call();
    long nanos = (long) (Double.parseDouble(args[2]) * 1e9);
    rounds(workload, checksum, 2 * nanos);
    double[] times = rounds(workload, checksum, nanos);
    Arrays.sort(times);
    System.out.println(checksum + " " + times[times.length / 2]);
  }

  private static double[] rounds(Callable<?> workload, Object checksum, long nanos) throws Exception {
    double[] times = {};
    for (long end = System.nanoTime() + nanos; times.length < 3 || System.nanoTime() < end; ) {
      long start = System.nanoTime();
      if (!workload.call().equals(checksum)) throw new AssertionError("a round gave another result");
      times = Arrays.copyOf(times, times.length + 1);
      times[times.length - 1] = (System.nanoTime() - start) / 1e6;
    }
    return times;
  }
}
