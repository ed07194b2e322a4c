import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.*;

/**
 * Compares the tables of lines and variables in two jars or folders: DebugTables OLD NEW. Each call and each use of a field must
 * keep its line, and each load of a named variable must still have that name on that line.
 */
public final class DebugTables {
  public static void main(String[] args) throws Exception {
    Map<String, Map<String, Integer>> before = new HashMap<>();
    ClassFiles.each(Path.of(args[0]), (origin, bytes) -> before.put(new ClassReader(bytes).getClassName(), facts(bytes)));
    long[] all = {0}, lost = {0};
    ClassFiles.each(Path.of(args[1]), (origin, bytes) -> {
      String name = new ClassReader(bytes).getClassName();
      Map<String, Integer> after = facts(bytes);
      before.get(name).forEach((fact, count) -> {
        all[0] += count;
        if (after.getOrDefault(fact, 0) < count && ++lost[0] <= 20) System.err.println(name + " has lost " + fact);
      });
    });
    System.out.printf("of %,d calls, uses of fields and loads of variables, %,d lose their line or name%n", all[0], lost[0]);
    System.exit(all[0] > 0 && lost[0] == 0 ? 0 : 1);
  }

  private static Map<String, Integer> facts(byte[] bytes) {
    ClassNode owner = new ClassNode();
    new ClassReader(bytes).accept(owner, ClassReader.SKIP_FRAMES);
    Map<String, Integer> facts = new TreeMap<>();
    for (MethodNode method : owner.methods) {
      int line = 0;
      for (AbstractInsnNode instruction : method.instructions) {
        if (instruction instanceof LineNumberNode number) line = number.line;
        String fact = fact(method, instruction);
        if (fact != null) facts.merge(fact + " on line " + line, 1, Integer::sum);
      }
    }
    return facts;
  }

  private static String fact(MethodNode method, AbstractInsnNode instruction) {
    if (instruction instanceof MethodInsnNode call) return "a call of " + call.name;
    if (instruction instanceof FieldInsnNode field) return "a use of " + field.name;
    if (!(instruction instanceof VarInsnNode load) || load.getOpcode() > Opcodes.ALOAD || method.localVariables == null) return null;
    int at = method.instructions.indexOf(load);
    for (LocalVariableNode variable : method.localVariables) {
      if (variable.index == load.var && method.instructions.indexOf(variable.start) < at && at < method.instructions.indexOf(variable.end)) {
        return "a load of " + variable.name + " " + variable.desc + " " + variable.signature;
      }
    }
    return null;
  }
}
