import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import jdk.jfr.consumer.RecordedEvent;

/** Programs that know nothing of us, with every stack checked against JVMTI's. */
class RealProgramsTest {
    /** The profile settings, and then every file operation and exception, however short. */
    static String agent() throws Exception {
        StringBuilder text = new StringBuilder("<configuration version=\"2.0\">");
        for (String event : List.of("jdk.FileRead", "jdk.FileWrite", "jdk.JavaExceptionThrow"))
            text.append("<event name=\"" + event + "\"><setting name=\"enabled\">true</setting>"
                        + "<setting name=\"threshold\">0 ms</setting></event>");
        Path extra = Files.writeString(Recordings.scratch("extra.jfc"), text + "</configuration>");
        return Child.agent("start,filename=a.jfr,stacks=verify,settings=profile,settings=" + extra);
    }

    static void check(Child child, String ownPackage) throws Exception {
        Path file = child.directory().resolve("a.jfr");
        for (String type : List.of("jdk.FileRead", "jdk.FileWrite", "jdk.JavaExceptionThrow")) {
            List<RecordedEvent> events = Recordings.read(file, type);
            events.forEach(Recordings::frames);
            Check.that(events.stream()
                           .flatMap(event -> Recordings.frames(event).stream())
                           .anyMatch(frame -> frame.startsWith(ownPackage)),
                       "no " + type + " from " + ownPackage);
        }
        Check.that(Recordings.read(file, "jdk.ActiveSetting").size() > 100, "too few settings");
    }

    static void testJavac() throws Exception {
        Path sources = Recordings.scratch("").toAbsolutePath(), out = Recordings.scratch("");
        List<String> arguments = new ArrayList<>(List.of("-J" + agent(), "-d", out.toString()));
        for (int i = 0; i < 300; i++) {
            String text = String.format(
                "class C%d { java.util.List<C%d> next; Object f() { return next.stream()"
                    + ".map(c -> c.f() + \"%d\").collect(java.util.stream.Collectors.toList()); } }",
                i, (i + 1) % 300, i);
            arguments.add(Files.writeString(sources.resolve("C" + i + ".java"), text).toString());
        }
        Child javac = Child.tool("javac", arguments.toArray(new String[0]));
        Check.equal("", javac.finish(0));
        Check.equal(300, Check.list(out).size());
        check(javac, "com.sun.tools.javac.");
    }

    static void testH2() throws Exception {
        Check.skipIf(Check.JDK == 8, "Debian's H2 needs Java 11");
        Path script = Files.writeString(
            Recordings.scratch("script.sql"),
            "CREATE TABLE t(id INT PRIMARY KEY, name VARCHAR(40));"
                + "INSERT INTO t SELECT x, 'name ' || x FROM SYSTEM_RANGE(1, 50000);"
                + "CREATE INDEX by_name ON t(name); CHECKPOINT SYNC; INSERT INTO t VALUES(1, 'twice');"
                + "SELECT 'total ' || SUM(id) FROM t;");
        Child h2 =
            Child.tool("java", agent(), "-cp", "/usr/share/java/h2.jar", "org.h2.tools.RunScript", "-url",
                       "jdbc:h2:./db", "-script", script.toString(), "-showResults", "-continueOnError");
        String output = h2.finish(0);
        Check.contains(output, "total 1250025000");
        Check.that(!output.contains("[jfrcore]"), output);
        check(h2, "org.h2.");
    }
}
