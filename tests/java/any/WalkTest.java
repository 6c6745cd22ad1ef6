/** The least that shows a port to work, for where a JVM is slow. */
class WalkTest {
    static void testStacksOfInterpretedAndCompiledCode() throws Exception {
        java.util.List<jdk.jfr.consumer.RecordedEvent> events =
            Recordings.record(StacksTest.Traced.class, recording -> {
                for (int i = 0; i < 300; i++)
                    StacksTest.emit();
            });
        StacksTest.checkAll(300, events);
        Check.equal("Interpreted", events.get(0).getStackTrace().getFrames().get(0).getType());
        Check.equal("JIT compiled", events.get(299).getStackTrace().getFrames().get(0).getType());
    }
}
