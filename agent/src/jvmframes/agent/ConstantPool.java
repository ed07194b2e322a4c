package jvmframes.agent;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.Arrays;

/** The constant pool of the class that a writer is writing, as the bytes that it has so far. */
final class ConstantPool {
  static final int UTF8 = 1;
  private static final int LONG = 5;
  private static final int DOUBLE = 6;

  /** By tag, the length of an entry apart from any text (JVMS 4.4). */
  private static final int[] LENGTHS = {0, 3, 0, 5, 5, 9, 9, 3, 3, 5, 5, 5, 5, 0, 0, 4, 3, 5, 5, 3, 3};

  private final byte[] bytes;

  ConstantPool(Object symbols) {
    bytes = (byte[]) Reflect.get(Reflect.get(symbols, "constantPool"), "data");
  }

  String text(int index) {
    int offset = 0;
    for (int entry = 1; entry < index; entry++) {
      entry += takesTwoIndices(bytes, offset) ? 1 : 0;
      offset += length(bytes, offset);
    }
    try {
      return new DataInputStream(new ByteArrayInputStream(bytes, offset + 1, bytes.length - offset - 1)).readUTF();
    } catch (IOException malformed) {
      throw new IllegalStateException(malformed);
    }
  }

  /** The length of the entry at that offset. */
  static int length(byte[] bytes, int offset) {
    return LENGTHS[bytes[offset]] + (bytes[offset] == UTF8 ? u2(bytes, offset + 1) : 0);
  }

  static boolean takesTwoIndices(byte[] bytes, int offset) {
    return bytes[offset] == LONG || bytes[offset] == DOUBLE;
  }

  /** The contents of one of ASM's byte vectors, which it leaves null while they are empty. */
  static byte[] bytesOf(Object vector) {
    return vector == null
        ? new byte[0]
        : Arrays.copyOf((byte[]) Reflect.get(vector, "data"), Reflect.getInt(vector, "length"));
  }

  static int u2(byte[] bytes, int offset) {
    return (bytes[offset] & 0xFF) << 8 | bytes[offset + 1] & 0xFF;
  }
}
