import com.sun.jdi.*;
import com.sun.jdi.connect.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.util.*;

/**
 * Steps through a class under the Java Debug Interface: Debug CLASSPATH CLASS. Prints the line and
 * the visible variables at each instruction that is not a goto.
 */
public final class Debug {
  private static final byte GOTO = (byte) 0xA7;

  public static void main(String[] args) throws Exception {
    LaunchingConnector connector = Bootstrap.virtualMachineManager().defaultConnector();
    Map<String, Connector.Argument> launch = connector.defaultArguments();
    launch.get("options").setValue("-cp \"" + args[0] + "\"");
    launch.get("main").setValue(args[1]);
    VirtualMachine vm = connector.launch(launch);
    EventRequestManager requests = vm.eventRequestManager();
    ClassPrepareRequest prepare = requests.createClassPrepareRequest();
    prepare.addClassFilter(args[1]);
    prepare.enable();
    while (true) {
      EventSet events = vm.eventQueue().remove();
      for (Event event : events) {
        if (event instanceof VMDeathEvent) return;
        if (event instanceof StepEvent step) show(step.thread().frame(0));
        if (event instanceof ClassPrepareEvent prepared) {
          StepRequest step = requests.createStepRequest(prepared.thread(), StepRequest.STEP_MIN, StepRequest.STEP_INTO);
          step.addClassFilter(args[1]);
          step.enable();
        }
      }
      events.resume();
    }
  }

  private static void show(StackFrame frame) throws Exception {
    Location at = frame.location();
    if (at.method().bytecodes()[(int) at.codeIndex()] == GOTO) return;
    Map<String, String> variables = new TreeMap<>();
    frame.getValues(frame.visibleVariables()).forEach((variable, value) -> variables.put(
        variable.name() + ":" + variable.typeName() + ":" + variable.genericSignature(),
        // The identities of objects differ from run to run.
        String.valueOf(value).replaceAll("\\(id=\\d+\\)", "")));
    System.out.println(at.method().name() + ":" + at.lineNumber() + " " + variables);
  }
}
