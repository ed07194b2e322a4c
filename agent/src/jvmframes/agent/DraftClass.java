package jvmframes.agent;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Arrays;

/**
 * The bytes that a {@code MethodWriter} has so far, with its class's whole constant pool, laid out
 * as a class (JVMS 4.1). Only ASM can read it: it has no maximums, and may have ASM's own opcodes.
 */
final class DraftClass {
  private static final String[] ATTRIBUTES = {
    "Code", "LineNumberTable", "LocalVariableTable", "SourceFile", "BootstrapMethods"
  };
  private static final int LIMIT = 0xFFFF;

  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private final DataOutputStream out = new DataOutputStream(bytes);
  private final int firstAttributeName;

  private DraftClass(int firstAttributeName) {
    this.firstAttributeName = firstAttributeName;
  }

  static byte[] of(Object writer) throws IOException {
    Object symbols = Reflect.get(writer, "symbolTable");
    DraftClass draft = new DraftClass(Reflect.getInt(symbols, "constantPoolCount"));
    draft.writeClass(writer, symbols, Reflect.get(symbols, "classWriter"));
    return draft.bytes.toByteArray();
  }

  private void writeClass(Object writer, Object symbols, Object classWriter) throws IOException {
    out.writeInt(0xCAFEBABE);
    shorts(0, ClassCopy.JAVA_6, firstAttributeName + ATTRIBUTES.length);
    out.write(ConstantPool.bytesOf(Reflect.get(symbols, "constantPool")));
    for (String name : ATTRIBUTES) {
      out.writeByte(ConstantPool.UTF8);
      out.writeUTF(name);
    }
    shorts(ClassCopy.ACC_PUBLIC_SUPER, Reflect.getInt(classWriter, "thisClass"));
    // No interfaces, no fields and one method.
    shorts(Reflect.getInt(classWriter, "superClass"), 0, 0, 1);
    shorts(Reflect.getInt(writer, "accessFlags") & LIMIT, Reflect.getInt(writer, "nameIndex"));
    shorts(Reflect.getInt(writer, "descriptorIndex"), 1);
    DraftClass code = new DraftClass(firstAttributeName);
    code.writeCode(writer);
    name("Code");
    out.writeInt(code.bytes.size());
    code.bytes.writeTo(out);

    int sourceFile = Reflect.getInt(classWriter, "sourceFileIndex");
    shorts(sourceFile == 0 ? 1 : 2);
    table("BootstrapMethods", Reflect.getInt(symbols, "bootstrapMethodCount"), Reflect.get(symbols, "bootstrapMethods"));
    if (sourceFile != 0) {
      table("SourceFile", sourceFile, null);
    }
  }

  private void writeCode(Object writer) throws IOException {
    byte[] code = ConstantPool.bytesOf(Reflect.get(writer, "code"));
    if (code.length > LIMIT) {
      throw new IOException("the method is too large");
    }
    shorts(0, Reflect.getInt(writer, "maxLocals"));
    out.writeInt(code.length);
    out.write(code);
    DraftClass handlers = new DraftClass(firstAttributeName);
    Object handler = Reflect.get(writer, "firstHandler");
    for (; handler != null; handler = Reflect.get(handler, "nextHandler")) {
      for (String label : new String[] {"startPc", "endPc", "handlerPc"}) {
        handlers.shorts(Reflect.getInt(Reflect.get(handler, label), "bytecodeOffset"));
      }
      handlers.shorts(Reflect.getInt(handler, "catchType"));
    }
    shorts(handlers.bytes.size() / 8);
    handlers.bytes.writeTo(out);
    shorts(2);
    table("LineNumberTable", Reflect.getInt(writer, "lineNumberTableLength"), Reflect.get(writer, "lineNumberTable"));
    table(
        "LocalVariableTable",
        Reflect.getInt(writer, "localVariableTableLength"),
        Reflect.get(writer, "localVariableTable"));
  }

  /** An attribute that holds a number and then the bytes of a vector. */
  private void table(String name, int number, Object vector) throws IOException {
    byte[] rows = ConstantPool.bytesOf(vector);
    name(name);
    out.writeInt(2 + rows.length);
    shorts(number);
    out.write(rows);
  }

  private void name(String attribute) throws IOException {
    shorts(firstAttributeName + Arrays.asList(ATTRIBUTES).indexOf(attribute));
  }

  private void shorts(int... values) throws IOException {
    for (int value : values) {
      if (value > LIMIT) {
        throw new IOException("the class is too large");
      }
      out.writeShort(value);
    }
  }
}
