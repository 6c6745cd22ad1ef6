package jdk.internal.misc;

import java.lang.reflect.Field;

/**
 * What the embedded classes use of the JDK's Unsafe, so that any JDK can compile them for any other. This
 * class is never loaded.
 */
public final class Unsafe {
    private Unsafe() {}

    public static native Unsafe getUnsafe();

    public native long objectFieldOffset(Field field);

    public native boolean getBoolean(Object base, long offset);

    public native byte getByte(Object base, long offset);

    public native long getLong(Object base, long offset);

    public native long getLongVolatile(Object base, long offset);

    public native long getLong(long address);

    public native void putBoolean(Object base, long offset, boolean value);

    public native void putLong(Object base, long offset, long value);

    public native void putByte(long address, byte value);

    public native void putLong(long address, long value);

    public native void storeFence();

    // JDK 8 and 11 lack the rest.

    public native long objectFieldOffset(Class<?> type, String name);

    public native Object getReference(Object base, long offset);

    public native Object getReferenceVolatile(Object base, long offset);
}
