// Generates a parser's source from a grammar with ANTLR 4, then parses generated programs by interpreting that grammar.
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.zip.CRC32;
import org.antlr.v4.Tool;
import org.antlr.v4.codegen.CodeGenerator;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.CommonTokenStream;
import org.antlr.v4.runtime.LexerInterpreter;
import org.antlr.v4.runtime.ParserInterpreter;
import org.antlr.v4.runtime.tree.ParseTree;
import org.antlr.v4.runtime.tree.Trees;
import org.antlr.v4.tool.Grammar;

public class Main {
    static final int PROGRAMS = 4;
    static final int FUNCTIONS = 10;
    static final String[] NAMES = "count total index left right node queue limit weight cursor".split(" ");
    static final String[] TYPES = {"int", "Text", "List<int>", "Map<Text, List<Node>>", "Node[]"};
    static final String[] OPERATORS = "* / % + - < > == != && ||".split(" ");
    static final Random random = new Random(11);

    public static void main(String[] args) throws Exception {
        Tool tool = new Tool();
        Grammar grammar = tool.createGrammar(tool.parseGrammarFromString(Files.readString(Path.of(args[0], "Script.g4"))));
        grammar.fileName = "Script.g4";
        tool.process(grammar, false);
        String source = new CodeGenerator(grammar).generateParser().render();
        System.out.println("parser: " + source.lines().count() + " lines, " + tool.getNumErrors() + " errors");

        CRC32 digest = new CRC32();
        LexerInterpreter lexer = grammar.createLexerInterpreter(CharStreams.fromString(""));
        ParserInterpreter parser = grammar.createParserInterpreter(new CommonTokenStream(lexer));
        for (int i = 0; i < PROGRAMS; i++) {
            lexer.setInputStream(CharStreams.fromString(program()));
            parser.setTokenStream(new CommonTokenStream(lexer));
            ParseTree tree = parser.parse(grammar.getRule("program").index);
            digest.update(tree.toStringTree(parser).getBytes(StandardCharsets.UTF_8));
            int statements = Trees.findAllRuleNodes(tree, grammar.getRule("statement").index).size();
            System.out.println("program " + i + ": " + statements + " statements, " + parser.getNumberOfSyntaxErrors() + " errors");
        }
        System.out.println("digest " + Long.toHexString(digest.getValue()));
    }

    static String program() {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < FUNCTIONS; i++) {
            text.append("/* step ").append(i).append(" */\n").append(pick(TYPES)).append(" f").append(i);
            text.append('(').append(pick(TYPES)).append(' ').append(pick(NAMES)).append(") ").append(block(2));
        }
        return text.toString();
    }

    static String block(int depth) {
        StringBuilder text = new StringBuilder("{\n");
        for (int i = 2 + random.nextInt(3); i > 0; i--) text.append(statement(depth)).append('\n');
        return text.append('}').toString();
    }

    static String statement(int depth) {
        return switch (random.nextInt(depth > 0 ? 7 : 4)) {
            case 0 -> pick(TYPES) + " " + pick(NAMES) + " = " + expression(3) + ";";
            case 1 -> pick(NAMES) + "[" + expression(1) + "] += " + expression(2) + ";";
            case 2 -> pick(NAMES) + ".add(" + expression(2) + ");";
            case 3 -> "return " + expression(2) + ";";
            case 4 -> "if (" + expression(2) + ") " + block(depth - 1) + " else " + block(depth - 1);
            case 5 -> "while (" + expression(2) + ") " + block(depth - 1);
            default -> "for (" + pick(TYPES) + " item : " + expression(1) + ") " + block(depth - 1);
        };
    }

    static String expression(int depth) {
        return switch (random.nextInt(depth > 0 ? 8 : 3)) {
            case 0 -> pick(NAMES);
            case 1 -> Integer.toString(random.nextInt(1000));
            case 2 -> "\"" + pick(NAMES) + "\\n\"";
            case 3 -> pick(NAMES) + "." + pick(NAMES) + "(" + expression(depth - 1) + ", " + expression(depth - 1) + ")";
            case 4 -> "(" + expression(depth - 1) + " ? " + expression(depth - 1) + " : -" + pick(NAMES) + ")";
            default -> expression(depth - 1) + " " + pick(OPERATORS) + " " + expression(depth - 1);
        };
    }

    static String pick(String[] words) {
        return words[random.nextInt(words.length)];
    }
}
