import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * JdkViews FILE NAME...: prints views of the JDK's jfr tool, each after a line "@@ NAME". The tool's main
 * method exits, and a JVM for each view would take a minute, so this calls the command behind it.
 */
public class JdkViews {
    public static void main(String[] arguments) throws Exception {
        Class<?> view = Class.forName("jdk.jfr.internal.tool.View");
        Constructor<?> constructor = view.getDeclaredConstructor();
        constructor.setAccessible(true);
        Method execute = view.getMethod("execute", Deque.class);
        execute.setAccessible(true);
        for (int i = 1; i < arguments.length; i++) {
            System.out.println("@@ " + arguments[i]);
            List<String> options =
                List.of("--width", "1500", "--cell-height", "1", arguments[i], arguments[0]);
            try {
                execute.invoke(constructor.newInstance(), new ArrayDeque<>(options));
            } catch (InvocationTargetException failure) {
                System.out.println("Can't show it: " + failure.getCause());
            }
        }
    }
}
