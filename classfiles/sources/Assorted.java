package demo;

import java.io.IOException;
import java.io.StringReader;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.ArrayList;
import java.util.List;

/** Healthy methods that between them use the awkward corners of the class-file format. */
public class Assorted {
  @Target(ElementType.TYPE_USE)
  @Retention(RetentionPolicy.RUNTIME)
  @interface Checked {
    String[] value() default {};
  }

  private final String label;
  private long total;

  Assorted(String label) {
    this.label = label;
  }

  Assorted(boolean first, int count) {
    this(first ? new String(count > 1 ? "many" : "one") : null);
    int doubled;
    if (count > 0) {
      doubled = 2 * count;
      total += doubled;
    }
    long wide = count;
    total += wide++;
  }

  static int sum(int[][] rows) {
    int sum = 0;
    for (int[] row : rows) {
      for (int cell : row) {
        sum += cell;
      }
    }
    return sum;
  }

  static Object widen(int choice) {
    Object[] result = null;
    if (choice == 1) {
      result = new String[1][];
    } else if (choice == 2) {
      result = new int[2][3];
    }
    return result;
  }

  static int annotated(Object input, boolean skip) throws IOException {
    double unused = 0.5;
    {
      @Checked("first") List<@Checked String> names = new @Checked ArrayList<>();
      if (!skip) {
        names.add((@Checked String) input);
      }
      unused += names.size();
    }
    String late;
    if (input instanceof @Checked String) {
      late = input.toString();
      try (@Checked StringReader reader = new StringReader(late)) {
        return reader.read();
      } catch (@Checked IllegalStateException e) {
        return -1;
      }
    }
    return (int) unused;
  }

  long locked(Object inner, int rounds) {
    String first;
    String second;
    synchronized (this) {
      if (rounds > 0) {
        first = label + rounds;
        total += first.length();
      }
      synchronized (inner) {
        if (rounds > 1) {
          second = label + inner;
          total += second.length();
        }
      }
    }
    return total;
  }

  static float dispatch(int dense, String sparse) {
    float result;
    switch (dense) {
      case 1: result = 1; break;
      case 2: { long big = 1L << 40; result = big; break; }
      case 3:
      default: result = -1;
    }
    try {
      switch (sparse) {
        case "a": return result;
        case "zebra": result *= 2;
      }
    } finally {
      result += 1;
    }
    do result /= 2; while (result > 4);
    return result;
  }

  public static void main(String[] args) throws IOException {
    System.out.println(sum(new int[][] {{1, 2}, {3}}) + " " + (widen(0) == null) + " " + annotated("x", false));
    System.out.println(new Assorted(true, 2).locked("lock", 2) + " " + dispatch(2, "zebra"));
  }
}
