//! Generates the messages and the client from play.proto. protox stands in for protoc.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let files = protox::compile(["sedma/v1/play.proto"], ["proto"])?;
    tonic_prost_build::configure()
        .build_server(false)
        .build_transport(false)
        // rustdoc would take its indented table of statuses for a test.
        .disable_comments([".sedma.v1.RefereeService.Play"])
        .compile_fds(files)?;
    Ok(())
}
