import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The jar, as an agent and from a program. */
class JarTest {
    static final String JAR = Path.of(Child.LIBRARY).resolveSibling("jfrcore.jar").toString();
    static final String JFRC = Path.of(Child.LIBRARY).resolveSibling("jfrc").toString();

    static void testAnAgentSurvivesAKillAndLeavesNoCopy() throws Exception {
        Path temporary = Files.createDirectories(Recordings.scratch("tmp"));
        Child child = Child
                          .java("-Djfrcore.tmpdir=" + temporary, Check.JDK > 8 ? "-Xcheck:jni" : "-Xmixed",
                                "-javaagent:" + JAR + "=start,name=first,disk=false,blackbox=box", "App",
                                "commit=3", "await=kill")
                          .awaitOutput("awaiting kill");
        Check.equal("awaiting kill\n", child.output());
        Check.equal(List.of(), Check.list(temporary));
        Check.contains(new Child(List.of(JFRC, "attach", "" + child.process.pid(), "check")).finish(0),
                       "first");
        child.process.destroyForcibly().waitFor();
        new Child(List.of(JFRC, "recover", child.directory() + "/box", "-o", child.directory() + "/a.jfr"))
            .finish(0);
        Check.equal(List.of(0, 1, 2), LoadingTest.steps(child, "a.jfr"));
    }

    static void testOneCallFromAProgram() throws Exception {
        Child child = Child.java("-cp", JAR + ":" + System.getProperty("java.class.path"), "App",
                                 "jar=start,filename=a.jfr", "commit=1", "jar=start,filename=b.jfr",
                                 "commit=1", "whose");
        Check.equal("loaded: true\nloaded: true\nrecorder: jfrcore\n", child.finish(0));
        Check.equal(List.of(0, 1), LoadingTest.steps(child, "a.jfr"));
        Check.equal(List.of(1), LoadingTest.steps(child, "b.jfr"));
    }

    static void testABadOptionStopsStartUp() throws Exception {
        Check.equal("[jfrcore][error] unknown option 'filenam'\n",
                    Child.java("-javaagent:" + JAR + "=filenam=a", "App", "whose").finish(1));
    }

    static void testAFolderThatCannotBeUsedDoesNot() throws Exception {
        String output = Child.java("-Djfrcore.tmpdir=absent", "-javaagent:" + JAR, "App", "whose").finish(0);
        Check.contains(output, "-Djfrcore.tmpdir=DIR");
        Check.contains(output, "recorder:\n");
    }
}
