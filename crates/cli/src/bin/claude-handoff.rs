fn main() -> std::process::ExitCode {
    handoff::main(handoff::Entry::Export)
}
