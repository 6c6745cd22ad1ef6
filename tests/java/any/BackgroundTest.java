import java.util.List;

/** The option "background". In each child, main() runs while the recording has yet to start. */
class BackgroundTest {
    static Child start(String options, String scene) throws Exception {
        return Child.java("-javaagent:" + OperationTest.agentJar("EarlyBird"),
                          Child.agent("start,background,filename=a.jfr" + options), "-Xcheck:jni",
                          "-Dtest.library=" + Child.LIBRARY, LoadingTest.LIBRARY_PATH, "EarlyBird", scene);
    }

    static <T> List<T> column(Child child, String type, String field) throws Exception {
        return Recordings.column(Recordings.read(child.directory().resolve("a.jfr"), type), field);
    }

    static void testNoEventOfTheApplicationIsLost() throws Exception {
        Child child = start("", "use");
        Check.equal("RUNNING\nGMT+05:45\n", child.finish(0));
        Check.equal(List.of(0, 1, 2), column(child, "app.Step", "number"));
        Check.equal(List.of(7), column(child, "c.Step", "number"));
        Check.equal(1, column(child, "app.Made", "startTime").size());
    }

    static void testAProgramThatReturnsLeavesItsFile() throws Exception {
        Child child = start("", "return");
        Check.equal("", child.finish(0));
        Check.equal(List.of("No remaining non-daemon Java threads"), column(child, "jdk.Shutdown", "reason"));
    }

    /** With vmevents=own, the event comes from the same wrapper as the wait. */
    static void testAProgramThatExitsLeavesItsFile() throws Exception {
        Child child = start(Check.JDK == 17 ? ",vmevents=own" : "", "exit");
        Check.equal("", child.finish(0));
        Check.equal(List.of("Shutdown requested from Java"), column(child, "jdk.Shutdown", "reason"));
    }

    static void testAStartThatNeedsTheWaitersLockIsNoDeadlock() throws Exception {
        Child child = start("", "block");
        Check.contains(child.finish(0), "the start in the background is held up");
        Check.equal(List.of(1), column(child, "app.Step", "number"));
        Check.equal(List.of(1), column(child, "c.Step", "number"));
    }
}
