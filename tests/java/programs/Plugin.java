import jdk.jfr.Event;

/** Loaded privately by tests, and then unloaded. */
public class Plugin implements Runnable {
    static class Own extends Event { Class<?> type = Plugin.class; }

    @Override
    public void run() {
        new Own().commit(); // line 9
    }
}
