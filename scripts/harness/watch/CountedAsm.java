import static org.objectweb.asm.Opcodes.*;

import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Collections;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.objectweb.asm.*;
import org.objectweb.asm.tree.*;

/**
 * Unpacks a release of ASM with calls that count its work, whoever asks for that work and whatever
 * is charged for it: CountedAsm FOLDER JAR...
 */
public class CountedAsm {
  /** Merges of one frame into another that exists, in either engine. */
  public static long merges;

  /** The merges, and the copies that the analyzer makes when it first reaches a node. */
  public static long steps;

  /** What ASM 9.11 and later would charge. */
  public static long operations;

  public static void main(String[] arguments) throws Exception {
    for (String jar : Arrays.copyOfRange(arguments, 1, arguments.length)) {
      try (ZipFile zip = new ZipFile(jar)) {
        for (ZipEntry entry : Collections.list(zip.entries())) {
          if (!entry.getName().endsWith(".class") || !entry.getName().startsWith("org/")) continue;
          Path file = Paths.get(arguments[0], entry.getName());
          Files.createDirectories(file.getParent());
          try (InputStream in = zip.getInputStream(entry)) {
            Files.write(file, counted(new ClassReader(in)));
          }
        }
      }
    }
  }

  private static byte[] counted(ClassReader reader) {
    ClassNode owner = new ClassNode();
    reader.accept(owner, 0);
    for (MethodNode method : owner.methods) {
      boolean isMerge = method.name.equals("merge");
      if (isMerge && owner.name.endsWith("/Frame") && method.desc.endsWith("Interpreter;)Z")) {
        add(method, "merges", new InsnNode(LCONST_1));
      } else if (isMerge && owner.name.endsWith("/Analyzer")) {
        add(method, "steps", new InsnNode(LCONST_1));
      } else if (isMerge && method.desc.endsWith("/Frame;I)Z")) {
        add(method, "merges", new InsnNode(LCONST_1));
        add(method, "steps", new InsnNode(LCONST_1));
      } else if (method.name.equals("checkNewOperations") && method.desc.equals("(J)V")) {
        add(method, "operations", new VarInsnNode(LLOAD, 1));
      } else if (method.name.equals("checkNewOperations")) {
        add(method, "operations", new VarInsnNode(ILOAD, 1), new InsnNode(I2L));
      }
    }
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    owner.accept(writer);
    return writer.toByteArray();
  }

  private static void add(MethodNode method, String counter, AbstractInsnNode... amount) {
    InsnList code = new InsnList();
    code.add(new FieldInsnNode(GETSTATIC, "CountedAsm", counter, "J"));
    for (AbstractInsnNode instruction : amount) code.add(instruction);
    code.add(new InsnNode(LADD));
    code.add(new FieldInsnNode(PUTSTATIC, "CountedAsm", counter, "J"));
    method.instructions.insert(code);
  }
}
