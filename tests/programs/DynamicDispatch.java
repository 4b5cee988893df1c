import static support.Show.show;

/** Dynamic dispatch uses the receiver alone; dispatch on an argument takes a second virtual call. */
public class DynamicDispatch {
    static class Ink { String on(Pen p) { return "ink on pen"; } String on(Brush b) { return "ink on brush"; } }
    static class Paint extends Ink {
        @Override String on(Pen p) { return "paint on pen"; }
        @Override String on(Brush b) { return "paint on brush"; }
    }
    static class Pen {
        String label = "pen";
        String label() { return label; }
        String fill(Ink i) { return "Pen.fill(Ink)"; }
        String fill(Paint p) { return "Pen.fill(Paint)"; }
        String accept(Ink i) { return i.on(this); }
        Object copy() { return "Pen.copy"; }
        long width(long x) { return x + 1; }
    }
    static class Brush extends Pen {
        String label = "brush";
        @Override String label() { return label + " over " + super.label(); }
        @Override String fill(Ink i) { return "Brush.fill(Ink)"; }
        @Override String accept(Ink i) { return i.on(this); }
        @Override String copy() { return "Brush.copy"; }
        @Override long width(long x) { return x * 3; }
    }
    static class Roller extends Brush {
        @Override String fill(Paint p) { return "Roller.fill(Paint)"; }
        @Override long width(long x) { return super.width(x) ^ 0x55; }
    }
    static class Quill extends Pen {}

    public static void main(String[] args) {
        Pen[] pens = {new Pen(), new Brush(), new Roller(), new Quill()};
        Ink paintAsInk = new Paint();
        for (Pen p : pens) {
            String n = p.getClass().getSimpleName();
            show(n + " field and method", () -> p.label + ", " + p.label());
            show(n + " single dispatch", () -> p.fill(paintAsInk) + ", " + p.fill((Paint) paintAsInk));
            show(n + " double dispatch", () -> p.accept(new Ink()) + ", " + p.accept(paintAsInk));
            show(n + " covariant result", () -> p.copy());
        }
        for (int kinds = 1; kinds <= pens.length; kinds++) {
            long x = 1;
            for (int i = 0; i < 20000; i++) x = pens[i % kinds].width(x);
            System.out.println(kinds + " receiver classes: " + x);
        }
        pens[1] = null;
        show("null receiver", () -> pens[1].width(1));
    }
}
