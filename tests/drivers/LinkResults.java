/** Defines and links the first class of each case, and runs none of its code. */
public class LinkResults {
    public static void main(String[] args) throws Exception {
        Case.forEach(args, classes -> {
            try {
                // Reflection links a class before it lists its members.
                classes.loadClass(classes.files.keySet().iterator().next()).getFields();
                return "accepted";
            } catch (ClassNotFoundException | LinkageError | SecurityException e) {
                return e.toString();
            }
        });
    }
}
