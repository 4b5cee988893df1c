# shellcheck shell=bash
# The launcher recognizes ".java" in any case. Other extensions have no meaning, and paths may have spaces and accents.
vm=$1
export LC_ALL=C.UTF-8
directory=$(mktemp -d) && trap 'rm -rf "$directory"' EXIT
cd "$directory" && mkdir 'ä b' || exit 2
echo 'public class Greet { public static void main(String[] args) { System.out.println("hello " + args[0]); } }' > Greet.java
"$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 Greet.java
"$JAVA_HOME/bin/jar" -cfe 'ä b/greet.JAR' Greet Greet.class
mv Greet.java 'ä b/Greet.JAVA'
mv Greet.class Greet.CLASS
printf -- '-cp\r\n"ä b/*"\r\n# comment\r\nGreet\r\n' > 'ä b/options'
"$vm" 'ä b/Greet.JAVA' source
"$vm" -jar 'ä b/greet.JAR' jar
"$vm" '@ä b/options' 'argument file'
"$vm" Greet.CLASS 2>&1
"$vm" Absent.JAVA 2>&1
