// Initializers that store to final fields. Compile with: javac --release 17 Initializers.java
import java.util.HashMap;
import java.util.Map;

enum Bare {
  B0,
  B1,
  B2,
  B3,
  B4,
  B5,
  B6,
  B7,
  B8,
  B9,
  B10,
  B11,
}

enum Rich {
  R0("r0", new int[] {1, 2, 3, 4, 5, 6, 7, 8}),
  R1("r1", new int[] {1, 2, 3, 4, 5, 6, 7, 8}),
  R2("r2", new int[] {1, 2, 3, 4, 5, 6, 7, 8}),
  R3("r3", new int[] {1, 2, 3, 4, 5, 6, 7, 8}),
  ;

  Rich(String name, int[] codes) {}
}

class Tables {
  static final int[] SMALL = {1};
  static final int[] LARGE = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35};
}

class Fields {
  static final Object F0 = new Object();
  static final Object F1 = new Object();
  static final Object F2 = new Object();
  static final Object F3 = new Object();
  static final Object F4 = new Object();
  static final Object F5 = new Object();
  static final Object F6 = new Object();
  static final Object F7 = new Object();
  static final Object F8 = new Object();
  static final Object F9 = new Object();
  static final Object F10 = new Object();
  static final Object F11 = new Object();
  static final Object F12 = new Object();
  static final Object F13 = new Object();
  static final Object F14 = new Object();
  static final Object F15 = new Object();
  static final Object F16 = new Object();
  static final Object F17 = new Object();
  static final Object F18 = new Object();
  static final Object F19 = new Object();
  static final Object F20 = new Object();
  static final Object F21 = new Object();
  static final Object F22 = new Object();
  static final Object F23 = new Object();
}

class Registry {
  static final Map<String, String> NAMES = new HashMap<>();
  static {
    NAMES.put("k0", "v");
    NAMES.put("k1", "v");
    NAMES.put("k2", "v");
    NAMES.put("k3", "v");
    NAMES.put("k4", "v");
    NAMES.put("k5", "v");
    NAMES.put("k6", "v");
    NAMES.put("k7", "v");
    NAMES.put("k8", "v");
    NAMES.put("k9", "v");
    NAMES.put("k10", "v");
    NAMES.put("k11", "v");
    NAMES.put("k12", "v");
    NAMES.put("k13", "v");
    NAMES.put("k14", "v");
    NAMES.put("k15", "v");
  }
  static final int COUNT = NAMES.size();
}

class Holder {
  final int[] values = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35};
}
