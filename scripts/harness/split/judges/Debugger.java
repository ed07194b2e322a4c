import com.sun.jdi.*;
import com.sun.jdi.connect.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.util.Map;

/**
 * Runs a program under the Java Debug Interface: Debugger MODE CLASS CLASSPATH MAIN. In the mode `lines` it prints each line of
 * CLASS that runs. In the mode `variables` it stops at the first calls of CLASS.next, and prints the variables of the caller.
 */
public final class Debugger {
  private static final int STOPS = 1500;
  /** So that the stops are spread over many methods. */
  private static final int CALLS_A_STOP = 17;

  public static void main(String[] args) throws Exception {
    LaunchingConnector connector = Bootstrap.virtualMachineManager().defaultConnector();
    Map<String, Connector.Argument> launch = connector.defaultArguments();
    launch.get("options").setValue("-cp \"" + args[2] + "\"");
    launch.get("main").setValue(args[3]);
    VirtualMachine vm = connector.launch(launch);
    EventRequestManager requests = vm.eventRequestManager();
    ClassPrepareRequest prepare = requests.createClassPrepareRequest();
    prepare.addClassFilter(args[1]);
    prepare.enable();
    boolean wantsLines = args[0].equals("lines");
    for (int stops = 0; wantsLines || stops < STOPS; ) {
      EventSet events = vm.eventQueue().remove();
      for (Event event : events) {
        if (event instanceof VMDeathEvent) return;
        if (event instanceof ClassPrepareEvent prepared) {
          ReferenceType type = prepared.referenceType();
          if (!wantsLines) stopLater(requests, type.methodsByName("next").get(0).location());
          else for (Location line : type.allLineLocations()) requests.createBreakpointRequest(line).enable();
        } else if (event instanceof BreakpointEvent stop) {
          requests.deleteEventRequest(stop.request());
          if (wantsLines) {
            System.out.println(stop.location().lineNumber());
          } else {
            StackFrame caller = stop.thread().frame(1);
            if (caller.location().declaringType().equals(stop.location().declaringType())) caller = stop.thread().frame(2);
            show(caller, stops++);
            stopLater(requests, stop.location());
          }
        }
      }
      events.resume();
    }
    vm.exit(0);
  }

  private static void stopLater(EventRequestManager requests, Location location) {
    BreakpointRequest request = requests.createBreakpointRequest(location);
    request.addCountFilter(CALLS_A_STOP);
    request.enable();
  }

  private static void show(StackFrame frame, int stop) {
    String place = stop + " " + frame.location().declaringType().name() + ":" + frame.location().lineNumber();
    System.out.println(place);
    try {
      // The identities of objects differ from run to run.
      frame.getValues(frame.visibleVariables()).forEach((variable, value) -> System.out.println(place + " " + variable.name() + " = "
          + (value instanceof CharValue c ? (int) c.value() : String.valueOf(value).replaceAll("\\(id=\\d+\\)", ""))));
    } catch (AbsentInformationException none) {
      // A method without a variable table shows only its line.
    } catch (InconsistentDebugInfoException wrong) {
      System.out.println(place + " variables = unreadable");
    }
  }
}
