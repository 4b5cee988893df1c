package support;

/** A hash of many results. All NaNs hash to the same value. */
public final class Digest {
    private long hash;

    public Digest add(long value) {
        hash = (hash ^ hash >>> 29 ^ value) * 0x9E3779B97F4A7C15L + 1;
        return this;
    }

    public Digest add(double value) { return add(Double.doubleToLongBits(value)); }
    public Digest add(boolean value) { return add(value ? 1 : 0); }
    public Digest add(String value) {
        for (int i = 0; i < value.length(); i++) add(value.charAt(i));
        return add(value.length());
    }

    @Override public String toString() { return Long.toHexString(hash); }
}
