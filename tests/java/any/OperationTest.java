import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedClass;
import jdk.jfr.consumer.RecordedEvent;
import jdk.management.jfr.FlightRecorderMXBean;

/** The tools that operators already use. Zero has neither jcmd's JFR commands nor the -XX options. */
class OperationTest {
    static List<Integer> steps(Path file) throws Exception {
        return Recordings.column(Recordings.read(file, "app.Step"), "number");
    }

    static String jcmd(Child target, String command) throws Exception {
        return Child.tool("jcmd", String.valueOf(target.process.pid()), command).finish(0);
    }

    static void proceed(Child child, String until) throws Exception {
        child.process.getOutputStream().write('\n');
        child.process.getOutputStream().flush();
        child.awaitOutput("awaiting " + until);
    }

    /** This much of jcmd works on JDK 11 too. */
    static void testJcmdStartsARecordingThatEndsWithTheProgram() throws Exception {
        Check.skipIf(Check.ZERO, "the VM has no commands or options for a recorder");
        try (Child app =
                 Child.java(Child.agent(""), "App", "await=start", "commit=2", "await=end", "whose")) {
            app.awaitOutput("awaiting start");
            Check.contains(jcmd(app, "JFR.configure stackdepth=1"), "Stack depth: 1");
            Check.contains(jcmd(app, "JFR.start filename=a.jfr dumponexit=true"), "Started recording");
            proceed(app, "end");
            Check.contains(app.finish(0), "recorder: jfrcore\n");
            Path file = app.directory().resolve("a.jfr");
            Check.equal(List.of(0, 1), steps(file));
            Check.equal(1, Recordings.frames(Recordings.read(file, "app.Step").get(0)).size());
        }
    }

    static void testJcmd() throws Exception {
        Check.skipIf(Check.ZERO || Check.JDK <= 11, "jcmd cannot do all of this here");
        try (Child app = Child.java(Child.agent(""), "App", "await=start", "commit=2", "await=dump",
                                    "commit=1", "await=stop", "whose")) {
            Path dumped = app.directory().resolve("dumped.jfr");
            Path stopped = app.directory().resolve("stopped.jfr");
            app.awaitOutput("awaiting start");
            Check.contains(jcmd(app, "JFR.start name=mine"), "Started recording");
            proceed(app, "dump");
            Check.contains(jcmd(app, "JFR.check"), "name=mine");
            jcmd(app, "JFR.dump name=mine filename=" + dumped);
            proceed(app, "stop");
            jcmd(app, "JFR.stop name=mine filename=" + stopped);
            Check.contains(app.finish(0), "recorder: jfrcore\n");
            Check.equal(List.of(0, 1), steps(dumped));
            Check.equal(List.of(0, 1, 2), steps(stopped));
        }
    }

    static void testTheVmsOwnOptions() throws Exception {
        Check.skipIf(Check.ZERO, "the VM has no commands or options for a recorder");
        for (String options : List.of("stackdepth=2", "stackdepth=2,retransform=false,memorysize=2m")) {
            Child app =
                Child.java(Child.agent(""), "-XX:StartFlightRecording=filename=a.jfr",
                           "-XX:FlightRecorderOptions=" + options,
                           Check.JDK == 8 ? "-XX:+LogJFR" : "-Xlog:jfr+system", "App", "commit=2", "whose");
            String output = app.finish(0);
            Check.contains(output, "Started recording 1");
            Check.contains(output, Check.JDK == 8 ? "Created native" : "[jfr,system");
            Check.contains(output, "recorder: jfrcore\n");
            List<RecordedEvent> events = Recordings.read(app.directory().resolve("a.jfr"), "app.Step");
            Check.equal(2, events.size());
            Check.equal(2, Recordings.frames(events.get(0)).size());
        }
    }

    static void testTheMXBean() throws Exception {
        FlightRecorderMXBean bean = ManagementFactory.getPlatformMXBean(FlightRecorderMXBean.class);
        long id = bean.newRecording();
        bean.setPredefinedConfiguration(id, "default");
        bean.startRecording(id);
        App.commit(2);
        bean.stopRecording(id);
        Path file = Recordings.scratch("streamed.jfr");
        long stream = bean.openStream(id, Map.of());
        try (var out = Files.newOutputStream(file)) {
            for (byte[] block; (block = bean.readStream(stream)) != null;)
                out.write(block);
        }
        bean.closeRecording(id);
        Check.equal(2, steps(file).size());
    }

    static void testTheAgeLimit() throws Exception {
        try (Recording recording = new Recording()) {
            recording.setMaxAge(Duration.ofSeconds(1));
            recording.start();
            App.commit(5);
            Instant earliest = Instant.now().plusSeconds(1);
            Recordings.rotateTwice();
            Instant latest = Instant.now().plusSeconds(1).plusMillis(1);
            Check.eventually("the first chunk goes", () -> {
                Thread.sleep(100); // JDK 11 has only so many names for the chunks of a second
                boolean isDue = Instant.now().isAfter(latest);
                Recordings.rotateTwice();
                boolean isGone = steps(Recordings.dump(recording)).isEmpty();
                Check.that(isGone ? Instant.now().isAfter(earliest) : !isDue,
                           isGone ? "too early" : "too late");
                return isGone;
            });
            App.commit(1);
            recording.stop();
            Check.equal(1, steps(Recordings.dump(recording)).size());
        }
    }

    static Path agentJar(String className) throws Exception {
        Manifest manifest = new Manifest();
        Attributes attributes = manifest.getMainAttributes();
        Map.of("Manifest-Version", "1.0", "Premain-Class", className, "Can-Retransform-Classes", "true",
               "Can-Redefine-Classes", "true")
            .forEach(attributes::putValue);
        Path jar = Recordings.scratch("agent.jar");
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();
        return jar;
    }

    static void testBesideAnAgentThatRetransforms() throws Exception {
        Path jar = agentJar("RetransformingAgent");
        String ours = Child.agent("stacks=verify"), theirs = "-javaagent:" + jar;
        for (List<String> order : List.of(List.of(ours, theirs), List.of(theirs, ours))) {
            Child app = Child.java(order.get(0), order.get(1), "RetransformingAgent", "a.jfr");
            Check.equal("", app.finish(0));
            Path file = app.directory().resolve("a.jfr");
            Check.equal(List.of(0, 1, 2), steps(file));
            List<String> written = Recordings.column(Recordings.read(file, "jdk.FileWrite"), "path");
            Check.that(written.containsAll(List.of("before", "retransformed", "redefined")), written);
        }
    }

    /** Each of these has us run Java code in the middle of an event, and that fails or records. */
    static void testEventsAtAwkwardMoments() throws Exception {
        for (String moment : List.of("nested", "overflow", "full")) {
            Child app = Child.java(Child.agent(""), "-Xmx48m",
                                   "-javaagent:" + agentJar("RetransformingAgent"), "Awkward", moment);
            /* The front end's own thread may wake while the heap is full, and on Zero its log is ours. */
            String its = "[jfrcore][error] Error in Periodic task: java.lang.OutOfMemoryError";
            Check.that(!app.finish(0).replace(its, "").contains("jfrcore"), app.output());
            List<RecordedEvent> events = Recordings.read(app.directory().resolve("a.jfr"), "Awkward$Typed");
            Set<String> found = new HashSet<>();
            for (RecordedEvent event : events) {
                RecordedClass type = event.getClass("type");
                found.add(event.getLong("before") + " " + (type == null ? null : type.getName()) + " " +
                          event.getString("after"));
            }
            found.remove("0 null hello"); // from before the moment
            Check.equal(Set.of("111 java.util.BitSet hello"), found);
        }
    }

    static void testBesideTheDebugger() throws Exception {
        try (Child app =
                 Child.java(Child.agent("start,filename=a.jfr,stacks=verify"),
                            "-agentlib:jdwp=transport=dt_socket,server=y,suspend=y,address=127.0.0.1:0",
                            "App", "commit=2")) {
            String port = app.awaitOutput("address: ")
                              .awaitOutput("\n")
                              .output()
                              .replaceAll("(?s).*address: (\\d+).*", "$1");
            Check.equal("stopped 2 times\n", Child.defaultJava("Debugger", port).finish(0));
            Check.that(!app.finish(0).contains("[jfrcore]"), app.output());
            Check.equal(List.of(0, 1), steps(app.directory().resolve("a.jfr")));
        }
    }
}
