package jvmframes.agent;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;

/**
 * Puts a call of {@link Launches#starts} at the start of {@code ProcessBuilder.start()} (JVMS 4). The
 * jvmframes program cannot do it, as it takes that very class to run a program.
 */
final class ProcessBuilderPatch implements ClassFileTransformer {
  private static final int CLASS = 7;
  private static final int FIELD = 9;
  private static final int METHOD = 10;
  private static final int NAME_AND_TYPE = 12;
  private static final int ALOAD_0 = 42;
  private static final int GETFIELD = 180;
  private static final int INVOKESTATIC = 184;
  private static final int CALL_LENGTH = 8;

  volatile boolean hasSeenClass;

  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> loaded, ProtectionDomain domain, byte[] bytes) {
    if (loader != null || !"java/lang/ProcessBuilder".equals(name)) {
      return null;
    }
    hasSeenClass = true;
    try {
      return patch(bytes);
    } catch (IOException | RuntimeException unexpected) {
      return null;
    }
  }

  /** Null if the class is not built as expected. */
  private static byte[] patch(byte[] bytes) throws IOException {
    int count = ConstantPool.u2(bytes, 8);
    int[] offsets = new int[count];
    int poolEnd = 10;
    for (int index = 1; index < count; index++) {
      offsets[index] = poolEnd;
      index += ConstantPool.takesTwoIndices(bytes, poolEnd) ? 1 : 0;
      poolEnd += ConstantPool.length(bytes, poolEnd);
    }
    ByteBuffer in = ByteBuffer.wrap(bytes);
    int fields = poolEnd + 8 + 2 * in.getChar(poolEnd + 6);
    int field = find(in, offsets, fields, "environment", "Ljava/util/Map;");
    int method = find(in, offsets, find(in, offsets, fields, null, null), "start", "()Ljava/lang/Process;");
    int attribute = method + 8;
    int code = attribute + 14;
    int length = in.getInt(code - 4);
    if (!text(in, offsets, attribute).equals("Code") || !isStraight(in, offsets, code + length)) {
      return null;
    }

    ByteArrayOutputStream patched = new ByteArrayOutputStream(bytes.length + 256);
    DataOutputStream out = new DataOutputStream(patched);
    out.write(bytes, 0, 8);
    out.writeShort(count + 8);
    out.write(bytes, 10, poolEnd - 10);
    for (String text : new String[] {"jvmframes/agent/Launches", "starts", "(Ljava/lang/ProcessBuilder;Ljava/util/Map;)V"}) {
      out.writeByte(ConstantPool.UTF8);
      out.writeUTF(text);
    }
    write(out, CLASS, count);
    write(out, NAME_AND_TYPE, count + 1, count + 2);
    write(out, METHOD, count + 3, count + 4);
    write(out, NAME_AND_TYPE, in.getChar(field + 2), in.getChar(field + 4));
    write(out, FIELD, in.getChar(poolEnd + 2), count + 6);

    out.write(bytes, poolEnd, attribute + 2 - poolEnd);
    out.writeInt(12 + CALL_LENGTH + length);
    out.writeShort(Math.max(2, in.getChar(attribute + 6)));
    out.writeShort(in.getChar(attribute + 8));
    out.writeInt(CALL_LENGTH + length);
    write(out, ALOAD_0);
    write(out, ALOAD_0);
    write(out, GETFIELD, count + 7);
    write(out, INVOKESTATIC, count + 5);
    out.write(bytes, code, length);
    // There are no handlers, and the tables of lines and variables are dropped.
    out.writeInt(0);
    int rest = attribute + 6 + in.getInt(attribute + 2);
    out.write(bytes, rest, bytes.length - rest);
    return patched.toByteArray();
  }

  /** Whether code has neither handlers nor jumps, so that no offset must change. So it is from Java 9 on. */
  private static boolean isStraight(ByteBuffer in, int[] offsets, int handlers) {
    if (in.getChar(handlers) != 0) {
      return false;
    }
    int offset = handlers + 4;
    for (int attributes = in.getChar(handlers + 2); attributes > 0; attributes--) {
      if (text(in, offsets, offset).equals("StackMapTable")) {
        return false;
      }
      offset += 6 + in.getInt(offset + 2);
    }
    return true;
  }

  /** The offset of a member in the table of fields or methods, or of the table's end for a null name. */
  private static int find(ByteBuffer in, int[] offsets, int table, String name, String type) throws IOException {
    int offset = table + 2;
    for (int members = in.getChar(table); members > 0; members--) {
      if (text(in, offsets, offset + 2).equals(name) && text(in, offsets, offset + 4).equals(type)) {
        return offset;
      }
      int attributes = in.getChar(offset + 6);
      for (offset += 8; attributes > 0; attributes--) {
        offset += 6 + in.getInt(offset + 2);
      }
    }
    if (name != null) {
      throw new IOException("there is no " + name);
    }
    return offset;
  }

  /** The text whose index in the constant pool stands at that offset. */
  private static String text(ByteBuffer in, int[] offsets, int offset) {
    int entry = offsets[in.getChar(offset)];
    return new String(in.array(), entry + 3, in.getChar(entry + 1), StandardCharsets.ISO_8859_1);
  }

  /** A tag or an opcode, and its indices. */
  private static void write(DataOutputStream out, int kind, int... indices) throws IOException {
    out.writeByte(kind);
    for (int index : indices) {
      out.writeShort(index);
    }
  }
}
