package jdk.jfr.internal;

import jdk.internal.misc.Unsafe;

/**
 * Where the rewritten class EventWriter forwards numbers and strings. The JDK's own code stores each byte
 * alone, and the position after it. Each method takes the address to write at, and returns the next.
 *
 * It calls only methods that JDK 25 cannot trace, as natives are: a trace would begin an event inside this
 * one.
 *
 * It is public because that class has another package from JDK 21 on. No application can see this one.
 */
public final class JfrcoreEncoder {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long FIRST_BYTE = firstByteOffset();
    private static final long STRING_BYTES =
        FIRST_BYTE == 0 ? 0 : UNSAFE.objectFieldOffset(String.class, "value");
    private static final long STRING_CODER =
        FIRST_BYTE == 0 ? 0 : UNSAFE.objectFieldOffset(String.class, "coder");

    private static final long MORE = 0x8080808080808080L;
    private static final byte UTF16 = 4, LATIN1 = 5;

    private JfrcoreEncoder() {}

    /** Of a byte array. 0 if this JDK does not let us at a string's bytes. */
    private static native long firstByteOffset();

    /** Up to six zeros may follow, which a buffer has room for even when it is full. Little-endian only. */
    public static long putNumber(long at, long value) {
        if ((value & -0x80) == 0) {
            UNSAFE.putByte(at, (byte) value);
            return at + 1;
        }
        if ((value & -0x4000) == 0) {
            UNSAFE.putLong(at, value + (value & -0x80) | 0x80);
            return at + 2;
        }
        if (value >>> 56 != 0) {
            UNSAFE.putLong(at, spread(value << 8 >>> 8) | MORE);
            UNSAFE.putByte(at + 8, (byte) (value >>> 56));
            return at + 9;
        }
        // A double's exponent tells the top bit, and 37 / 256 is a seventh. With the shift, nothing is
        // rounded.
        long last = ((Double.doubleToRawLongBits(value >>> 7) >>> 52) * 37 - (1023 - 7) * 37) >>> 8;
        UNSAFE.putLong(at, spread(value) | MORE >>> -8 * last);
        return at + 1 + last;
    }

    /**
     * Gives each seven of 56 bits a byte, by moving up the high half of the whole, of each half, and of each
     * quarter.
     */
    private static long spread(long value) {
        value += (value & -0x10000000L) * 15;
        value += (value & 0xfffc0000fffc000L) * 3;
        return value + (value & 0x3f803f803f803f80L);
    }

    private static boolean isLatin1(String text) {
        return FIRST_BYTE != 0 && UNSAFE.getByte(text, STRING_CODER) == 0;
    }

    /** The library refuses the largest request, and counts the event as lost. */
    public static int roomFor(String text, int more) {
        long room = more + 6 + (isLatin1(text) ? 1L : 3L) * text.length();
        return room < Integer.MAX_VALUE ? (int) room : Integer.MAX_VALUE;
    }

    public static long putText(boolean hasRoom, long at, String text) {
        if (!hasRoom)
            return at;
        boolean isLatin1 = isLatin1(text);
        int length = text.length();
        UNSAFE.putByte(at, isLatin1 ? LATIN1 : UTF16);
        at = putNumber(at + 1, length);
        if (isLatin1)
            return putBytes(at, (byte[]) UNSAFE.getReference(text, STRING_BYTES));
        for (int i = 0; i < length; i++)
            at = putNumber(at, text.charAt(i));
        return at;
    }

    private static long putBytes(long at, byte[] bytes) {
        int lastWord = bytes.length - 8;
        if (lastWord < 0) {
            for (int i = 0; i < bytes.length; i++)
                UNSAFE.putByte(at + i, bytes[i]);
        } else {
            for (int i = 0; i < lastWord; i += 8)
                UNSAFE.putLong(at + i, UNSAFE.getLong(bytes, FIRST_BYTE + i));
            UNSAFE.putLong(at + lastWord, UNSAFE.getLong(bytes, FIRST_BYTE + lastWord));
        }
        return at + bytes.length;
    }
}
