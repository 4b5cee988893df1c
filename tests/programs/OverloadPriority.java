import static support.Show.show;

import java.io.Serializable;
import java.util.Arrays;

/** Static dispatch: overloads are chosen from static types, by widening, then boxing, then variable arity. */
public class OverloadPriority {
    static class Rest { static String f(char... v) { return "char... " + Arrays.toString(v); } }
    static class Any extends Rest { static String f(Object v) { return "Object " + v; } }
    static class Face extends Any { static String f(Serializable v) { return "Serializable " + v; } }
    static class Boxed extends Face { static String f(Character v) { return "Character " + v; } }
    static class Doubles extends Boxed { static String f(double v) { return "double " + v; } }
    static class Floats extends Doubles { static String f(float v) { return "float " + v; } }
    static class Longs extends Floats { static String f(long v) { return "long " + v; } }
    static class Ints extends Longs { static String f(int v) { return "int " + v; } }
    static class Chars extends Ints { static String f(char v) { return "char " + v; } }

    static class Vehicle {}
    static class Car extends Vehicle {}
    static class Taxi extends Car {}
    static class Boat extends Vehicle {}
    static String park(Vehicle v) { return "vehicle"; }
    static String park(Car v) { return "car"; }
    static <T extends Vehicle> String erased(T v) { return park(v); }
    static String pair(long a, long b) { return "long,long " + (a + b); }
    static String pair(Integer a, Integer b) { return "Integer,Integer " + (a + b); }
    static String pair(Object... rest) { return "Object... " + rest.length; }

    public static void main(String[] args) {
        for (char c : new char[] {'0', 'k'}) {
            for (String s : new String[] {Chars.f(c), Ints.f(c), Longs.f(c), Floats.f(c), Doubles.f(c), Boxed.f(c), Face.f(c), Any.f(c), Rest.f(c)}) {
                System.out.println(s);
            }
        }
        show("byte and short", () -> Chars.f((byte) -3) + ", " + Chars.f((short) 300));
        show("long widened", () -> Floats.f((1L << 40) + 1) + ", " + Doubles.f((1L << 40) + 1));
        show("wrappers", () -> Chars.f(Integer.valueOf(4)) + ", " + Chars.f(Character.valueOf('x')) + ", " + Chars.f(true));
        show("arity", () -> Chars.f() + ", " + Chars.f('a', 'b'));
        Vehicle taxi = new Taxi(), boat = new Boat();
        show("static types", () -> park(taxi) + " " + park((Car) taxi) + " " + park(new Taxi()) + " " + park(boat) + " " + park(null));
        show("wrong cast", () -> park((Car) boat));
        show("erasure", () -> erased(new Taxi()));
        show("pairs", () -> pair(1, 2) + "; " + pair(Integer.valueOf(1), Integer.valueOf(2)) + "; " + pair(1, "x") + "; " + pair());
    }
}
