import com.sun.jdi.Bootstrap;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.AttachingConnector;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.EventSet;
import com.sun.jdi.event.VMDisconnectEvent;

/** Attaches to App on the given loopback port, and stops at each event that it makes. */
public class Debugger {
    public static void main(String[] args) throws Exception {
        AttachingConnector connector = Bootstrap.virtualMachineManager()
                                           .attachingConnectors()
                                           .stream()
                                           .filter(each -> each.name().endsWith("SocketAttach"))
                                           .findAny()
                                           .get();
        var arguments = connector.defaultArguments();
        arguments.get("hostname").setValue("127.0.0.1");
        arguments.get("port").setValue(args[0]);
        VirtualMachine vm = connector.attach(arguments);
        var prepare = vm.eventRequestManager().createClassPrepareRequest();
        prepare.addClassFilter("App");
        prepare.enable();

        int stops = 0;
        while (true) {
            EventSet events = vm.eventQueue().remove();
            for (Event event : events) {
                if (event instanceof ClassPrepareEvent) {
                    var lines = ((ClassPrepareEvent) event)
                                    .referenceType()
                                    .methodsByName("commit")
                                    .get(0)
                                    .allLineLocations();
                    vm.eventRequestManager()
                        .createBreakpointRequest(lines.get(3))
                        .enable(); // at step.commit()
                } else if (event instanceof BreakpointEvent) {
                    stops++;
                } else if (event instanceof VMDisconnectEvent) {
                    System.out.println("stopped " + stops + " times");
                    return;
                }
            }
            events.resume();
        }
    }
}
