import static org.objectweb.asm.Opcodes.*;

import java.io.File;
import java.io.InputStream;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.security.MessageDigest;
import java.util.*;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.objectweb.asm.*;
import org.objectweb.asm.tree.*;
import org.objectweb.asm.tree.analysis.*;
import org.objectweb.asm.tree.analysis.Frame;

/**
 * A stand-in for a compiler, on any release of ASM. It does each job on its command line, and prints
 * a digest of what ASM computed, or the exception that ASM threw.
 */
public class Tool {
  private final MessageDigest digest = MessageDigest.getInstance("SHA-256");

  Tool() throws Exception {}

  public static void main(String[] jobs) throws Exception {
    for (String job : jobs) {
      Tool tool = new Tool();
      try {
        tool.run(job.split(":", 2)[0], job.contains(":") ? job.split(":", 2)[1] : null);
        System.out.println(job + " " + new BigInteger(1, tool.digest.digest()).toString(16));
      } catch (RuntimeException | OutOfMemoryError thrown) {
        System.out.println(job + " " + thrown.getClass().getSimpleName());
      }
    }
  }

  private void run(String job, String argument) throws Exception {
    switch (job) {
      case "analyzer":
        analyze("demo/Steps", steps("analyzed", Integer.parseInt(argument)).methods.get(0), new BasicInterpreter());
        break;
      case "writer":
        write(steps("written", Integer.parseInt(argument)), new ClassWriter(ClassWriter.COMPUTE_FRAMES));
        break;
      case "parallel":
        parallel(Integer.parseInt(argument));
        break;
      case "jar":
        everyClass(argument);
        break;
      case "limit":
        Analyzer<BasicValue> limited = new Analyzer<>(new BasicInterpreter());
        Analyzer.class.getMethod("setComputeLimits", int.class, long.class).invoke(limited, 1 << 28, 10_000_000L);
        limited.analyze("demo/Steps", steps("limited", 300).methods.get(0));
        break;
      case "copy":
        ClassWriter plain = new ClassWriter(0);
        new ClassReader(Files.readAllBytes(Paths.get(argument))).accept(plain, 0);
        digest.update(plain.toByteArray());
        break;
      case "too-large":
        write(steps("huge", 6000), new ClassWriter(0));
        break;
      case "interfaces":
        write(choice("java/util/ArrayList", "java/util/Vector", "java/util/RandomAccess"), new ClassWriter(ClassWriter.COMPUTE_FRAMES));
        break;
      case "missing":
        write(choice("Missing", "java/util/Vector", null), new ClassWriter(ClassWriter.COMPUTE_FRAMES));
        break;
      case "await":
        System.out.println("waiting");
        while (!new File(argument).exists()) Thread.sleep(20);
        break;
      case "spawn":
        String java = System.getProperty("java.home") + "/bin/java";
        ProcessBuilder child = new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), "Tool", argument);
        digest.update((byte) child.inheritIO().start().waitFor());
        break;
      default:
        throw new Error("unknown job " + job);
    }
  }

  /** Each step assigns a local of its own on the path that both engines take first. */
  private static ClassNode steps(String name, int count) {
    ClassNode owner = newClass("demo/Steps");
    MethodVisitor code = owner.visitMethod(ACC_STATIC, name, "(I)V", null, null);
    for (int i = 1; i <= count; i++) {
      Label start = new Label(), assign = new Label(), join = new Label();
      code.visitLabel(start);
      code.visitLineNumber(10 + i, start);
      code.visitVarInsn(ILOAD, 0);
      code.visitJumpInsn(IFNE, assign);
      code.visitJumpInsn(GOTO, join);
      code.visitLabel(assign);
      code.visitLdcInsn("step");
      code.visitVarInsn(ASTORE, i);
      code.visitLabel(join);
    }
    code.visitInsn(RETURN);
    code.visitMaxs(1, count + 1);
    return owner;
  }

  /** Three paths bring a value each to one join: the code's order is the reverse of ASM's. Null is an int. */
  private static ClassNode choice(String... types) {
    ClassNode owner = newClass("demo/Choice");
    MethodVisitor code = owner.visitMethod(ACC_STATIC, "choose", "(I)V", null, null);
    Label[] cases = {new Label(), new Label(), new Label()};
    Label join = new Label();
    for (int i = 1; i < cases.length; i++) {
      code.visitVarInsn(ILOAD, 0);
      code.visitJumpInsn(IFEQ, cases[cases.length - i]);
    }
    for (int i = 0; i < cases.length; i++) {
      code.visitLabel(cases[i]);
      code.visitInsn(types[i] == null ? ICONST_0 : ACONST_NULL);
      if (types[i] != null) code.visitTypeInsn(CHECKCAST, types[i]);
      code.visitVarInsn(types[i] == null ? ISTORE : ASTORE, 1);
      code.visitJumpInsn(GOTO, join);
    }
    code.visitLabel(join);
    code.visitInsn(RETURN);
    code.visitMaxs(1, 2);
    return owner;
  }

  private static ClassNode newClass(String name) {
    ClassNode owner = new ClassNode();
    owner.visit(V1_8, ACC_PUBLIC, name, null, "java/lang/Object", null);
    owner.visitSource(name.replace("demo/", "") + ".java", null);
    return owner;
  }

  private void parallel(int count) throws Exception {
    List<Thread> threads = new ArrayList<>();
    byte[][] classes = new byte[4][];
    for (int i = 0; i < classes.length; i++) {
      int index = i;
      threads.add(new Thread(() -> {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_FRAMES);
        steps("thread" + index, count + index).accept(writer);
        classes[index] = writer.toByteArray();
      }));
    }
    threads.forEach(Thread::start);
    for (Thread thread : threads) thread.join();
    for (byte[] bytes : classes) digest.update(bytes);
  }

  private void everyClass(String jar) throws Exception {
    try (ZipFile zip = new ZipFile(jar)) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        if (!entry.getName().endsWith(".class") || entry.getName().endsWith("module-info.class")) continue;
        ClassNode owner = new ClassNode();
        try (InputStream in = zip.getInputStream(entry)) {
          new ClassReader(in).accept(owner, ClassReader.SKIP_FRAMES);
        }
        for (MethodNode method : owner.methods) {
          analyze(owner.name, method, new BasicInterpreter());
          analyze(owner.name, method, new SourceInterpreter());
        }
        write(owner, new ClassWriter(ClassWriter.COMPUTE_FRAMES) {
          @Override
          protected String getCommonSuperClass(String one, String other) {
            return "java/lang/Object";
          }
        });
      }
    }
  }

  private <V extends Value> void analyze(String owner, MethodNode method, Interpreter<V> interpreter) throws Exception {
    long hash = hash(new Analyzer<>(interpreter).analyze(owner, method), method);
    digest.update(Long.toString(hash).getBytes(StandardCharsets.UTF_8));
  }

  /** Sums up the frames of a method, so that two runs can be compared. */
  static <V extends Value> long hash(Frame<V>[] frames, MethodNode method) {
    long hash = 0;
    for (Frame<V> frame : frames) {
      for (int i = 0; frame != null && i < frame.getLocals() + frame.getStackSize(); i++) {
        V value = i < frame.getLocals() ? frame.getLocal(i) : frame.getStack(i - frame.getLocals());
        hash = hash * 31 + (value instanceof BasicValue ? value.hashCode() : value.getSize());
        if (value instanceof SourceValue) {
          for (AbstractInsnNode source : ((SourceValue) value).insns) hash += method.instructions.indexOf(source) + 1;
        }
      }
      hash = hash * 31 + 1;
    }
    return hash;
  }

  private void write(ClassNode owner, ClassWriter writer) {
    owner.accept(writer);
    digest.update(writer.toByteArray());
  }
}
