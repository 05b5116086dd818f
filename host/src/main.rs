fn main() -> std::process::ExitCode {
    xivmcp::cli::main()
}
