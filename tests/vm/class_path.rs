//! The class loader fast path loads the same classes as the JDK's application class loader.

use std::fs;
use std::path::Path;

use crate::harness::{
    build_hotspot_command, build_jdk_tool_command, build_unstack_command, get_cached_directory, run_command,
};

const MAIN_SOURCE: &str = r#"
public class Main {
    public static void main(String[] names) {
        for (String name : names) {
            try {
                Class<?> type = Class.forName(name);
                System.out.println(type + " " + type.getProtectionDomain().getCodeSource().getLocation());
            } catch (Throwable refusal) {
                System.out.println(refusal);
            }
        }
    }
}"#;

/// `class/` and `interface/` define the same names, so that the output shows which of the two was loaded.
const BUILD_COMMANDS: [&str; 8] = [
    "jar cf first.jar -C class a/T1.class -C class a/T2.class -C class a/T5.class -C class b/T7.class",
    "jar cfm sealed.jar sealed.txt -C class b/T0.class -C class b/T1.class -C class b/T2.class",
    "jar cfm versions.jar versions.txt -C class c -C versioned .",
    "jar cf signed.jar -C class d",
    "keytool -genkeypair -keystore keys -storepass testing -alias test -keyalg EC -dname CN=test",
    "jarsigner -keystore keys -storepass testing signed.jar test",
    "jar uf signed.jar -C interface d/T5.class",
    "jar cf last.jar -C interface a -C interface b",
];

fn iter_class_names() -> impl Iterator<Item = (&'static str, u32)> {
    ["w", "x", "a", "b", "c", "d"].into_iter().flat_map(|package| (0..8).map(move |number| (package, number)))
}

fn build_class_path(directory: &Path) {
    let write_file = |path: &str, bytes: &[u8]| {
        fs::create_dir_all(directory.join(path).parent().unwrap()).unwrap();
        fs::write(directory.join(path), bytes).unwrap();
    };
    let run_tool = |command_line: &str| {
        let mut arguments = command_line.split(' ');
        let outcome =
            run_command(build_jdk_tool_command(arguments.next().unwrap()).args(arguments).current_dir(directory));
        assert_eq!(outcome.exit_code, Some(0), "{command_line}: {}{}", outcome.stdout, outcome.stderr);
    };
    write_file("Main.java", MAIN_SOURCE.as_bytes());
    for kind in ["class", "interface"] {
        let write_source = |(package, number)| {
            let path = format!("{kind}/{package}/T{number}.java");
            write_file(&path, format!("package {package}; public {kind} T{number} {{}}").as_bytes());
            path
        };
        run_tool(&format!("javac Main.java {}", iter_class_names().map(write_source).collect::<Vec<_>>().join(" ")));
    }
    write_file("sealed.txt", b"Sealed: true\n");
    write_file("versions.txt", b"Multi-Release: true\n");
    write_file("versioned/META-INF/versions/11/c/T4.class", &fs::read(directory.join("interface/c/T4.class")).unwrap());
    write_file("early/a/T6.class", &fs::read(directory.join("class/a/T6.class")).unwrap());
    BUILD_COMMANDS.into_iter().for_each(run_tool);
}

#[test]
fn jar_order_sealing_versions_and_signatures_match_hotspot() {
    let directory = get_cached_directory("class-path", (MAIN_SOURCE, BUILD_COMMANDS), build_class_path);
    let [expected, actual] = [build_hotspot_command(), build_unstack_command()].map(|mut vm| {
        vm.current_dir(&directory).args([
            "-cp",
            ".:early:first.jar:sealed.jar:versions.jar:signed.jar:last.jar:class",
            "Main",
        ]);
        run_command(vm.args(iter_class_names().map(|(package, number)| format!("{package}.T{number}"))))
    });
    for expected_text in ["interface c.T4", "sealing violation", "digest error"] {
        assert!(expected.stdout.contains(expected_text), "{}", expected.stdout);
    }
    assert_eq!(actual.diff_transcript(&expected.format_transcript()), None);
}
