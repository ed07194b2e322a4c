import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver.ClassHierarchyInfo;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.lang.constant.ConstantDescs;
import java.util.concurrent.atomic.LongAdder;

/** A second speed baseline: java.lang.classfile (JDK 24 on) regenerates every stack map, on all cores. */
public final class JdkBaseline {
  public static void main(String[] args) throws IOException {
    ClassFile context = ClassFile.of(
        ClassFile.StackMapsOption.GENERATE_STACK_MAPS,
        ClassFile.ClassHierarchyResolverOption.of(
            type -> ClassHierarchyInfo.ofClass(type.equals(ConstantDescs.CD_Object) ? null : ConstantDescs.CD_Object)));
    LongAdder classes = new LongAdder();
    LongAdder refusals = new LongAdder();
    ClassFiles.eachInParallel(args, bytes -> {
      try {
        context.transformClass(context.parse(bytes), ClassTransform.transformingMethodBodies(CodeTransform.ACCEPT_ALL));
        classes.increment();
      } catch (RuntimeException e) {
        refusals.increment();
      }
    });
    System.out.println(classes + " classes, " + refusals + " refused");
  }
}
