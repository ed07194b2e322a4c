package lookalike;

// For the patcher's tests, which have no ASM: classes with the members by which it knows the engines.

class MethodNode {}

class SymbolTable {}

class ByteVector {
  byte[] data;
  int length;

  ByteVector putShort(int value) {
    data[length] = (byte) value;
    return this;
  }

  void enlarge() {}
}

class Label {
  void put(ByteVector code, int source, boolean isWide) {}
}

class MethodVisitor {}

class ClassWriter {
  Object symbolTable;
  MethodVisitor firstMethod;

  MethodVisitor visitMethod() {
    return firstMethod;
  }

  byte[] toByteArray() {
    return (byte[]) symbolTable;
  }
}

class Frame {
  int[] inputLocals;

  boolean merge(SymbolTable symbols, Frame target, int catchType) {
    if (catchType > 0) {
      return false;
    }
    return inputLocals == target.inputLocals;
  }
}

class Analyzer {
  Object interpreter;
  Object insnList;
  Object handlers;
  Frame[] frames;
  Object inInstructionsToProcess;
  int[] instructionsToProcess;
  int numInstructionsToProcess;

  Frame[] analyze(String owner, MethodNode method) {
    interpreter = insnList = handlers = inInstructionsToProcess = method;
    Frame current = new Frame();
    while (numInstructionsToProcess > 0) {
      merge(instructionsToProcess[--numInstructionsToProcess], current);
    }
    return frames;
  }

  void merge(int index, Frame frame) {}

  void getFrames() {}

  void getHandlers() {}

  void newControlFlowExceptionEdge() {}
}

/** As before ASM 6.1. */
class OldWriter {
  Object code = new ByteVector();

  void visitFrame() {}

  void visitJumpInsn() {}

  void visitMaxs() {}
}

class Writer {
  ByteVector code = new ByteVector();
  Object symbolTable;
  Object firstBasicBlock;
  Object firstHandler;
  Object nextBasicBlock;
  Object nextListElement;
  Object outgoingEdges;

  void visitFrame() {}

  void visitJumpInsn(Label label) {
    label.put(code, code.length, false);
  }

  void visitLabel(Label label) {}

  void visitMaxs() {}

  void computeAllFrames() {
    symbolTable = firstBasicBlock = firstHandler = nextBasicBlock = nextListElement = outgoingEdges = null;
  }
}
