import com.sun.jdi.Bootstrap;
import com.sun.jdi.Location;
import com.sun.jdi.Method;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.connect.LaunchingConnector;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.EventSet;
import com.sun.jdi.event.StepEvent;
import com.sun.jdi.event.VMDeathEvent;
import com.sun.jdi.request.ClassPrepareRequest;
import com.sun.jdi.request.EventRequestManager;
import com.sun.jdi.request.StepRequest;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Steps through each call of a method that does not recurse, in a class that nothing has changed: Steps CLASS METHOD CLASSPATH MAIN.
 * It prints each line that ran, with the number of ways in which its jumps and switches went.
 */
public final class Steps {
  private final Map<Integer, Set<String>> branchesByLine = new TreeMap<>();
  private byte[] code;
  private Location previous;

  private Steps() {}

  public static void main(String[] args) throws Exception {
    LaunchingConnector connector = Bootstrap.virtualMachineManager().defaultConnector();
    Map<String, Connector.Argument> launch = connector.defaultArguments();
    launch.get("options").setValue("-cp \"" + args[2] + "\"");
    launch.get("main").setValue(args[3]);
    VirtualMachine vm = connector.launch(launch);
    ClassPrepareRequest prepare = vm.eventRequestManager().createClassPrepareRequest();
    prepare.addClassFilter(args[0]);
    prepare.enable();
    Steps steps = new Steps();
    while (steps.handle(vm.eventQueue().remove(), vm.eventRequestManager(), args[1])) {
      // Each round takes one set of events.
    }
    steps.branchesByLine.forEach((line, branches) -> System.out.println(line + " " + branches.size()));
  }

  private boolean handle(EventSet events, EventRequestManager requests, String name) {
    for (Event event : events) {
      if (event instanceof VMDeathEvent) {
        return false;
      } else if (event instanceof ClassPrepareEvent) {
        Method method = ((ClassPrepareEvent) event).referenceType().methodsByName(name).get(0);
        code = method.bytecodes();
        requests.createBreakpointRequest(method.location()).enable();
      } else if (event instanceof BreakpointEvent) {
        previous = null;
        visit(((BreakpointEvent) event).location());
        requests.createStepRequest(((BreakpointEvent) event).thread(), StepRequest.STEP_MIN, StepRequest.STEP_OVER).enable();
      } else if (event instanceof StepEvent && ((StepEvent) event).location().method().equals(previous.method())) {
        visit(((StepEvent) event).location());
      } else if (event instanceof StepEvent) {
        requests.deleteEventRequest(event.request());
      }
    }
    events.resume();
    return true;
  }

  private void visit(Location location) {
    branchesByLine.putIfAbsent(location.lineNumber(), new HashSet<>());
    int opcode = previous == null ? 0 : code[(int) previous.codeIndex()] & 0xFF;
    boolean decides = opcode >= 153 && opcode <= 166 || opcode == 170 || opcode == 171 || opcode == 198 || opcode == 199;
    if (decides) {
      branchesByLine.get(previous.lineNumber()).add(previous.codeIndex() + ">" + location.codeIndex());
    }
    previous = location;
  }
}
