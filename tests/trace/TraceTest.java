import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import jdk.jfr.consumer.RecordedEvent;

/** Agents work as ever while they are traced, and the trace shows what was asked for. */
class TraceTest {
    static final String AGENT = "-agentpath:" + System.getProperty("test.agent");
    static final String PREFIX = "[jfrcore][jvmti] ";

    /** This VM only reads, so it need not be Zero for the children to be. */
    static Child java(String... args) throws Exception {
        List<String> all = new ArrayList<>(List.of("-XX:TieredStopAtLevel=1"));
        if (System.getProperty("test.vm").equals("zero"))
            all.set(0, "-zero");
        all.addAll(List.of(args));
        return Child.java(all.toArray(new String[0]));
    }

    /** In `pattern`, an asterisk is any text. */
    static long count(String output, String pattern) {
        return Pattern.compile("(?m)^" + Pattern.quote(PREFIX + pattern).replace("*", "\\E.*\\Q") + "$")
            .matcher(output)
            .results()
            .count();
    }

    static void shows(String output, String origin, String... patterns) {
        for (String pattern : patterns)
            Check.that(count(output, origin + " " + pattern) > 0,
                       "no " + pattern + " in: " + output.substring(Math.max(0, output.length() - 20_000)));
    }

    /** The set of one group of each line: 1 is the agent, and 2 the verb with the name. */
    static Set<String> parts(String output, int group) {
        return Pattern.compile("(?m)^" + Pattern.quote(PREFIX) + "(\\S+)#\\d+ \"[^\"]*\" (\\w+ \\w+)")
            .matcher(output)
            .results()
            .map(match -> match.group(group))
            .collect(Collectors.toSet());
    }

    static List<RecordedEvent> recorded(Child child, String type, String name) throws Exception {
        List<RecordedEvent> events = Recordings.read(child.directory().resolve("a.jfr"), type);
        events.removeIf(event -> !event.getString("name").equals(name));
        return events;
    }

    static void testNativeAgent() throws Exception {
        Child child =
            java("-Xcheck:jni", "-Xmn200m", Child.agent("jvmtitrace=all,vmevents=own"), AGENT, "Traced");
        String output = child.finish(0), origin = "libtraced_agent.so#1";
        int virtual = Check.JDK >= 21 ? 1 : 0;
        long collections = count(output, "* sent GarbageCollectionStart()");
        Check.contains(output, "none of the table is the VM's");
        Check.contains(output, "caught pending");
        Check.contains(output, "errno kept");
        Check.contains(output, String.format("collections %d, visited 1, virtual threads %d, mounted %<d",
                                             collections, virtual));
        Check.that(!Pattern.compile("(?i)warning|\\[error").matcher(output).find(), output);
        Check.equal(Set.of("libtraced_agent.so"), parts(output, 1));
        shows(
            output, origin, "* call AddCapabilities(capabilities={can_tag_objects, can_suspend, *})",
            "* control SetEventCallbacks(callbacks={GarbageCollectionStart, ObjectFree, VirtualThreadStart}*",
            "* control SetEventNotificationMode(mode=JVMTI_ENABLE, event=ObjectFree, thread=null) in * ns",
            "* failed GetAllThreads() with JVMTI_ERROR_WRONG_PHASE in * ns", "\"main\" triggered VMInit",
            "\"main\" call GetStackTrace(thread=null, start_depth=0, max_frames=4)",
            "\"main\" returned GetStackTrace(frames=[{method=Traced.exercise, location=-1}, "
                + "{method=Traced.main, location=*}], count=2) in * ns",
            "\"main\" returned GetThreadState(state=ALIVE|RUNNABLE*",
            "\"main\" call GetFieldModifiers(class=Traced, field=seen)",
            "\"main\" failed GetClassStatus(class=0x*) with JVMTI_ERROR_INVALID_CLASS in *",
            "\"main\" failed GetFrameCount(thread=null) with JVMTI_ERROR_NULL_POINTER in *",
            "\"main\" call GetSystemProperty(property=\"no\\x0asuch\\x1b\")",
            "\"main\" call SetTag(object=<java.lang.IllegalStateException>, tag=7)",
            "\"main\" returned GetTag(tag=7) in *", "\"VM Thread\" call RawMonitorEnter(monitor=0x*)",
            "\"outsider\" failed GetFrameCount(thread=null) with JVMTI_ERROR_UNATTACHED_THREAD in *");
        Check.equal(0L, count(output, "* sent VMInit*"));
        if (Check.JDK >= 21)
            shows(output, origin, "\"main\" call SuspendAllVirtualThreads(count=0, except=[])",
                  "\"main\" call ResumeAllVirtualThreads(count=0, except=[])",
                  "* sent VirtualThreadStart(thread=\"\")", "* sent ExtensionEvent48()");
        if (Check.JDK >= 25)
            shows(output, origin, "\"main\" call ClearAllFramePops(thread=null)");

        RecordedEvent forced = recorded(child, "jfrcore.JvmtiCall", "ForceGarbageCollection").get(0);
        Check.equal("libtraced_agent.so", forced.getString("agent"));
        Check.equal("main", forced.getThread().getJavaName());
        Check.that(recorded(child, "jfrcore.JvmtiEvent", "GarbageCollectionStart")
                       .stream()
                       .anyMatch(event
                                 -> event.getThread().getOSName().equals("VM Thread") &&
                                        event.getStartTime().isAfter(forced.getStartTime()) &&
                                        event.getEndTime().isBefore(forced.getEndTime())),
                   "no collection inside " + forced);
        RecordedEvent failed = recorded(child, "jfrcore.JvmtiCall", "GetSystemProperty").get(0);
        Check.equal("JVMTI_ERROR_NOT_AVAILABLE", failed.getString("error"));
        Check.equal("property=\"no\\x0asuch\\x1b\"", failed.getString("arguments"));
    }

    static void testDebugger() throws Exception {
        try (Child app = java(Child.agent("jvmtitrace=func,jvmtitrace=event"),
                              "-agentlib:jdwp=transport=dt_socket,server=y,suspend=y,address=127.0.0.1:0",
                              "App", "commit=2")) {
            Pattern listening = Pattern.compile("address: (\\d+)\n");
            Check.eventually("listening",
                             () -> !app.process.isAlive() || listening.matcher(app.output()).find());
            String port = listening.matcher(app.output()).results().findAny().get().group(1);
            Check.equal("stopped 2 times\n",
                        Child.defaultJava("-XX:TieredStopAtLevel=1", "Debugger", port).finish(0));
            String output = app.finish(0);
            Check.equal(Set.of("libjdwp.so"), parts(output, 1));
            Check.equal(2L,
                        count(output, "* sent Breakpoint(thread=\"main\", method=App.commit, location=*)"));
            shows(output, "libjdwp.so#*", "\"JDWP *\" call SetBreakpoint(method=App.commit, location=*)",
                  "\"main\" sent ClassPrepare(thread=\"main\", class=App)",
                  "* returned GetLineNumberTable(count=*, table=[{start_location=0, line_number=*}]) in *",
                  "* failed *(*) with JVMTI_ERROR_* in *", "* sent VMDeath()");
        }
    }

    static void testJavaAgent() throws Exception {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().putValue("Premain-Class", "Traced");
        manifest.getMainAttributes().putValue("Can-Retransform-Classes", "true");
        Path jar = Recordings.scratch("agent.jar");
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();

        String output = java(Child.agent("jvmtitrace=\"func+i,func-i,RetransformClasses+Ie\","
                                         + "jvmtitrace=ClassFileLoadHook+s"),
                             "-javaagent:" + jar, "App")
                            .finish(0);
        Check.contains(output, "transformed 2 times");
        Check.equal(Set.of("call RetransformClasses", "failed RetransformClasses", "sent ClassFileLoadHook"),
                    parts(output, 2));
        shows(output, "libinstrument.so#*",
              "\"main\" call RetransformClasses(count=1, classes=[Traced$Target])",
              "\"main\" failed RetransformClasses(count=1, classes=[I]) with JVMTI_ERROR_UNMODIFIABLE_CLASS*",
              "\"main\" sent ClassFileLoadHook(redefined=Traced$Target, loader=<*AppClassLoader>, "
                  + "name=\"Traced$Target\", *)");
    }

    /** The first event that is recorded comes from inside RetransformClasses. */
    static void testRecordingDuringRetransformation() throws Exception {
        Child child = java(Child.agent("start,filename=a.jfr,log=off,jvmtitrace=ClassFileLoadHook"),
                           AGENT + "=classes", "App");
        Check.equal("", child.finish(0));
        Check.that(recorded(child, "jfrcore.JvmtiEvent", "ClassFileLoadHook")
                       .stream()
                       .anyMatch(event
                                 -> event.getString("arguments").matches("redefined=j.*") &&
                                        "main".equals(event.getThread().getJavaName())),
                   "no retransformation");
    }

    static void testNothingIsInterposedUnasked() throws Exception {
        for (List<String> agents :
             List.of(List.of(Child.agent(""), AGENT), List.of(AGENT, Child.agent("jvmtitrace=all"))))
            Check.equal("GetEnv is in libjvm.so; all of the table is the VM's\n",
                        java(agents.get(0), agents.get(1), "App").finish(0));
    }

    static void testRecordingWithoutLines() throws Exception {
        Child child =
            java(Child.agent("log=off,jvmtitrace=func+e,jvmtitrace=ClearAllFramePops-"), AGENT, "Traced");
        Check.that(!child.finish(0).contains(PREFIX), child.output());
        Check.equal(List.of("GetClassStatus", "GetFrameCount", "GetFrameCount", "GetSystemProperty"),
                    Recordings
                        .<String>column(
                            Recordings.read(child.directory().resolve("a.jfr"), "jfrcore.JvmtiCall"), "name")
                        .stream()
                        .sorted()
                        .collect(Collectors.toList()));
    }

    static void testBadPartIsNamed() throws Exception {
        Check.contains(java(Child.agent("jvmtitrace=\"func,GetStakTrace+i\""), "App").finish(1),
                       "in 'GetStakTrace+i', 'GetStakTrace' is not a JVMTI function or event");
        Check.contains(java(Child.agent("jvmtitrace=func,jvmtitrace=ClassLoad+si"), "App").finish(1),
                       "in 'ClassLoad+si', 'i' does not start with a kind of ClassLoad");
    }
}
