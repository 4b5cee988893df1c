import static support.Show.show;

import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;

/** Method handles compared with core reflection: lookup, binding, exact and converting calls, and failures. */
public class HandlesAndReflection {
    static class Meter {
        long total;
        public long add(int n) { return total += n; }
        public String describe(String unit) { return total + unit; }
        public static double scale(long v, double by) { return v * by; }
        public void fail() throws IOException { throw new IOException("meter"); }
    }
    static class Sign { public String describe(String unit) { return "sign in " + unit; } }

    public static void main(String[] args) throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        Meter meter = new Meter();
        MethodHandle scale = lookup.findStatic(Meter.class, "scale", MethodType.methodType(double.class, long.class, double.class));
        MethodHandle add = lookup.findVirtual(Meter.class, "add", MethodType.methodType(long.class, int.class));
        MethodHandle bound = add.bindTo(meter);
        show("types", () -> scale.type() + " " + add.type() + " " + bound.type());
        show("static exact", () -> (double) scale.invokeExact(6L, 1.5));
        show("static inexact", () -> (double) scale.invokeExact(6, 1.5));
        show("static converting", () -> scale.invoke(6, 2f));
        show("virtual", () -> (long) add.invokeExact(meter, 5));
        show("bound", () -> (long) bound.invokeExact(7));
        show("bound in a loop", () -> { long r = 0; for (int i = 0; i < 1000; i++) r = (long) bound.invokeExact(i); return r; });
        show("spread", () -> add.invokeWithArguments(meter, (short) 1));
        show("null receiver", () -> (long) add.invokeExact((Meter) null, 1));
        show("wrong receiver", () -> add.bindTo("text"));
        show("absent", () -> lookup.findVirtual(Meter.class, "add", MethodType.methodType(int.class, int.class)));
        show("static as virtual", () -> lookup.findVirtual(Meter.class, "scale", scale.type()));
        show("no access", () -> MethodHandles.publicLookup().findStatic(Meter.class, "scale", scale.type()));
        for (Object o : new Object[] {meter, new Sign()}) {
            MethodHandle h = lookup.findVirtual(o.getClass(), "describe", MethodType.methodType(String.class, String.class)).bindTo(o);
            show("unrelated class by handle", () -> (String) h.invokeExact("km"));
            show("unrelated class by reflection", () -> o.getClass().getMethod("describe", String.class).invoke(o, "km"));
        }
        Method reflected = Meter.class.getMethod("add", int.class), fail = Meter.class.getMethod("fail");
        show("method", () -> reflected + "; " + fail);
        show("reflection widens", () -> reflected.invoke(meter, 'A'));
        show("reflection does not narrow", () -> reflected.invoke(meter, 1L));
        show("reflection in a loop", () -> { Object r = null; for (int i = 0; i < 100; i++) r = reflected.invoke(meter, i); return r; });
        show("reflection wraps", () -> fail.invoke(meter));
        show("handle does not wrap", () -> lookup.unreflect(fail).invoke(meter));
        show("revealed", () -> lookup.revealDirect(add));
    }
}
