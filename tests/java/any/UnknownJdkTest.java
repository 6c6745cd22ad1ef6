import java.nio.file.Path;
import java.util.List;

/** On a JDK that jfrcore does not know, recordings are HotSpot's. */
class UnknownJdkTest {
    static Child app(String... args) throws Exception {
        List<String> command = new java.util.ArrayList<>(
            List.of(System.getProperty("test.unknown") + "/bin/java", "-XX:TieredStopAtLevel=1",
                    "-XX:+EnableDynamicAgentLoading", "-Xlog:jfr+startup=off", "-cp",
                    System.getProperty("java.class.path")));
        command.addAll(List.of(args));
        return new Child(command);
    }

    static void testStartAndItsOptions() throws Exception {
        Child child = app(
            Child.agent(
                "start,filename=a.jfr,stackdepth=1,blackbox=box,samplethreads=true,jdk.JavaMonitorWait#threshold=7ms"),
            "App", "commit=2", "whose");
        LoadingTest.checkOneMessage(child.finish(0), "and jfrcore knows", "recorder: HotSpot\n");
        Path file = child.directory().resolve("a.jfr");
        Check.equal(List.of(0, 1), LoadingTest.steps(child, "a.jfr"));
        Check.equal(1, Recordings.read(file, "app.Step").get(0).getStackTrace().getFrames().size());
        Check.that(Recordings.column(Recordings.read(file, "jdk.ActiveSetting"), "value").contains("7 ms"),
                   "the threshold is not set");
    }

    static void testABadOptionStopsStartUp() throws Exception {
        Check.contains(app(Child.agent("start,filenam=a.jfr"), "App").finish(1), "unknown option 'filenam'");
    }

    static void testAttach() throws Exception {
        Child child = app("App", "await=client", "commit=1").awaitOutput("awaiting client");
        String jfrc = Path.of(Child.LIBRARY).resolveSibling("jfrc").toString(), pid =
                                                                                    "" + child.process.pid();
        Check.contains(new Child(List.of(jfrc, "attach", pid, "start", "settings=none",
                                         "filename=" + child.directory().resolve("a.jfr")))
                           .finish(0),
                       "HotSpot's own recorder");
        Check.contains(new Child(List.of(jfrc, "probes", pid, "object-alloc")).finish(1),
                       "and jfrcore knows");
        child.finish(0);
        Check.equal(List.of(0), LoadingTest.steps(child, "a.jfr"));
    }
}
