import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** libjfrcore.a in a launcher of our own (programs/launcher.c), where no libjfrcore.so can be found. */
class StaticLinkTest {
    static void check(String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(
            Path.of(Child.LIBRARY).resolveSibling("tests/launcher").toString(),
            "-Djava.library.path=/nowhere", "-Djava.class.path=" + System.getProperty("java.class.path")));
        command.addAll(List.of(arguments));
        Child child = new Child(command);
        Check.equal("recorder: jfrcore\n", child.finish(0));
        Check.equal(
            List.of(0, 1),
            Recordings.column(Recordings.read(child.directory().resolve("a.jfr"), "app.Step"), "number"));
    }

    static void testAsAnAgent() throws Exception {
        check("-agentlib:jfrcore=start,filename=a.jfr", "--", "App", "commit=2", "whose");
    }

    static void testAsALibrary() throws Exception {
        check("--", "App", "load", "begin", "commit=2", "dump=a.jfr", "whose");
    }
}
