/** The runner itself fails where a test has failed, or has not run. */
class CheckTest {
    static class Cases {
        static void testPasses() {
            Check.skipIf(false, "never");
        }

        static void testFails() {
            Check.equal(1, 2);
        }

        static void testFailsOnAnotherThread() throws Exception {
            Thread thread = new Thread(Cases::testFails);
            thread.start();
            thread.join();
        }

        static void testSkips() {
            Check.skipIf(true, "not here");
        }
    }

    static void expect(int status, String output, String arguments) throws Exception {
        Check.contains(Child.java(("Check CheckTest$Cases" + arguments).split(" ")).finish(status), output);
    }

    static void testFailures() throws Exception {
        expect(0, "ok testPasses", " testPasses");
        expect(1, "expected 1 but got 2", " testFails");
        expect(1, "expected 1 but got 2", " testFailsOnAnotherThread");
    }

    static void testWhatDoesNotRun() throws Exception {
        expect(0, "skipped testSkips: not here", " testSkips");
        expect(1, "there is no testMisspelt", " testPasses testMisspelt");
        expect(1, "no test to run in App", "+App testPasses");
    }
}
