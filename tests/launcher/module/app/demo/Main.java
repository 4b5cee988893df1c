package demo;

public class Main {
    public static void main(String[] args) {
        System.out.println(Main.class.getModule() + " " + ModuleLayer.boot().findModule("java.sql").isPresent() + " " + args.length);
    }
}
