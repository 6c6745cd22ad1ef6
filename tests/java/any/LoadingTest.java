import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The ways in, and standing aside. */
class LoadingTest {
    static final String LIBRARY_PATH = "-Djava.library.path=" + Path.of(Child.LIBRARY).getParent();

    static List<Integer> steps(Child child, String file) throws Exception {
        return Recordings.column(Recordings.read(child.directory().resolve(file), "app.Step"), "number");
    }

    static void checkOneMessage(String output, String cause, String rest) {
        String first = output.substring(0, output.indexOf('\n') + 1);
        Check.that(first.startsWith("[jfrcore][warning] standing aside"), output);
        Check.contains(first, cause);
        Check.equal(rest, output.substring(first.length()));
    }

    static void testLoadedButIdleIsSilent() throws Exception {
        Check.equal("available: true\nrecorder:\n",
                    Child.java(Child.agent(""), "App", "commit=1", "available", "whose").finish(0));
    }

    /** Enough events for the JIT to compile the calls that it would hand to HotSpot's own recorder. */
    static void testLoadLibrary() throws Exception {
        int count = Check.ZERO ? 10 : 100_000;
        Child child = Child.java(LIBRARY_PATH, Check.JDK > 8 ? "-Xcheck:jni" : "-Xmixed", "App", "load",
                                 "load", "begin", "commit=" + count, "dump=a.jfr", "whose");
        Check.equal("recorder: jfrcore\n", child.finish(0));
        Check.equal(count, steps(child, "a.jfr").size());
    }

    static void testLoadedTwice() throws Exception {
        Path copy = Files.copy(Path.of(Child.LIBRARY), Recordings.scratch("libjfrcore.so"));
        Child child = Child.java(Child.agent("start,filename=a.jfr"), Child.agent("start,filename=b.jfr"),
                                 "-agentpath:" + copy + "=start,filename=c.jfr", LIBRARY_PATH, "App", "load",
                                 "commit=2", "whose");
        Check.equal("recorder: jfrcore\n", child.finish(0));
        for (String file : List.of("a.jfr", "b.jfr", "c.jfr"))
            Check.equal(List.of(0, 1), steps(child, file));

        child = Child.java(Child.agent(""), "-Djava.library.path=" + copy.getParent(), "App", "begin", "load",
                           "commit=1", "dump=a.jfr");
        Check.equal("", child.finish(0));
        Check.equal(List.of(0), steps(child, "a.jfr"));
    }

    static void testLoadedTooLate() throws Exception {
        if (Check.ZERO) {
            checkOneMessage(Child.java(LIBRARY_PATH, "App", "commit=1", "load", "available").finish(0),
                            "too late", "available: false\n");
            return;
        }
        Child child =
            Child.java(LIBRARY_PATH, "App", "begin", "commit=1", "load", "commit=1", "dump=a.jfr", "whose");
        checkOneMessage(child.finish(0), "too late", "recorder: HotSpot\n");
        Check.equal(List.of(0, 1), steps(child, "a.jfr"));
    }

    static void testALateStartGoesToHotSpot() throws Exception {
        Check.skipIf(Check.ZERO || Check.JDK == 8, "Zero has no recorder, and JDK 8 no such command");
        Child child =
            Child.java("App", "begin", "await=agent", "commit=2", "whose").awaitOutput("awaiting agent");
        Check.contains(Child
                           .tool("jcmd", "" + child.process.pid(), "JVMTI.agent_load", Child.LIBRARY,
                                 "\"start,filename=a.jfr\"")
                           .finish(0),
                       "return code: 0");
        checkOneMessage(child.finish(0).replace("awaiting agent\n", "").replaceAll("WARNING: .*\n", ""),
                        "too late", "recorder: HotSpot\n");
        Check.equal(List.of(0, 1), steps(child, "a.jfr"));
    }

    static void testAFrontEndWithAnUnknownNative() throws Exception {
        Check.skipIf(Check.JDK == 8, "there are no modules");
        String name = "jdk/jfr/internal/JVM.class";
        String bytes = new String(jdk.jfr.Event.class.getModule().getResourceAsStream(name).readAllBytes(),
                                  "ISO-8859-1");
        Path patch = Recordings.scratch("patch");
        Files.createDirectories(patch.resolve(name).getParent());
        Files.write(patch.resolve(name),
                    bytes.replace("getTicksFrequency", "getTocksFrequency").getBytes("ISO-8859-1"));

        String[] rest = {"--patch-module=jdk.jfr=" + patch, "-Xlog:disable", "App", "whose"};
        String output = Child.java(Child.agent("start"), rest[0], rest[1], rest[2], rest[3]).finish(0);
        Check.contains(output.substring(0, output.indexOf('\n')), "getTocksFrequency()J");
        // The JVM's own recorder is asked, and cannot bind that native either.
        Check.contains(output, Check.ZERO ? "recorder:\n" : "cannot start the recording");
    }

    static void testWithoutTheModule() throws Exception {
        Check.skipIf(Check.JDK != 17 || Check.ZERO, "one image is enough, and slow to make");
        Path image = Recordings.scratch("image");
        new Child(List.of(System.getProperty("java.home") + "/bin/jlink", "-J-XX:TieredStopAtLevel=1",
                          "--add-modules=java.base", "--output=" + image))
            .finish(0);
        Child app = new Child(List.of(image + "/bin/java", Child.agent("start"), "-cp",
                                      System.getProperty("java.class.path"), "App", "whose"));
        checkOneMessage(app.finish(0), "the module jdk.jfr", "recorder:\n");
    }

    static void testSwitchedOff() throws Exception {
        if (!Check.ZERO) {
            String output = Child
                                .java(Child.agent("start"), "-XX:-PrintWarnings", "-XX:-FlightRecorder",
                                      "App", "available")
                                .finish(0);
            checkOneMessage(output.substring(output.indexOf("[jfrcore]")), "-XX:-FlightRecorder",
                            "available: false\n");
        }
    }

    static void testABadOptionStopsStartUp() throws Exception {
        Check.contains(Child.java(Child.agent("start,filenam=a.jfr"), "App").finish(1),
                       "unknown option 'filenam'");
        Check.contains(Child.java(Child.agent("start,maxage=soon"), "App").finish(1),
                       "'maxage' needs a time");
    }

    static void testARecordingThatCannotStartDoesNot() throws Exception {
        String output =
            Child.java(Child.agent("start,settings=absent.jfc"), "App", "commit=1", "whose").finish(0);
        Check.contains(output, "[jfrcore][error] cannot start the recording");
        Check.contains(output, "absent.jfc");
        Check.contains(output, "recorder:\n");
    }
}
