package jdk.jfr.internal;

/** With the option "background", the ways into jdk.jfr call this first. See entrances.c. */
public final class JfrcoreGate {
    private JfrcoreGate() {}

    public static native void pass();

    /** True if FlightRecorder.register() is to do nothing now. */
    public static native boolean skips(boolean isUnavailable, Class<?> eventClass);
}
