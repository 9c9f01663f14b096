//! The cache of boot images, when launches race and when a file is damaged.

use std::{fs, path::Path, process::Command, thread};

use anyhow::{Result, ensure};
use libtest_mimic::Trial;

use crate::{run::Vm, trial, workspace};

const RACERS: usize = 2;
const STATUS: i32 = 7;

pub fn trials() -> Vec<Trial> {
    vec![trial(format!("{}::boot_image_cache", Vm::Hosted.name()), check)]
}

fn launch(folder: &Path, sharing: &str) -> Result<()> {
    let mut command: Command = Vm::Hosted.command(folder)?;
    command.env("XDG_CACHE_HOME", folder).args([sharing, "-cp"]).arg(workspace::classes()?);
    let output = command.args(["Exit", "exit", &STATUS.to_string()]).output()?;
    ensure!(output.status.code() == Some(STATUS), "{output:?}");
    Ok(())
}

fn check(folder: &Path) -> Result<()> {
    // This unpacks the kernel, whose file is part of an image's key.
    launch(folder, "-Xshare:off")?;
    thread::scope(|scope| {
        let racers = [(); RACERS].map(|()| scope.spawn(|| launch(folder, "-Xshare:on")));
        racers.into_iter().try_for_each(|racer| racer.join().expect("a launch does not panic"))
    })?;
    let images = fs::read_dir(folder.join("hotplate/images"))?.collect::<Result<Vec<_>, _>>()?;
    ensure!(images.len() == 1, "the racers have left {images:?}");
    let image = images[0].path();

    let whole = fs::read(&image)?;
    launch(folder, "-Xshare:on")?;
    ensure!(fs::read(&image)? == whole, "a launch has changed the image");
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&flipped[..], &whole[..whole.len() / 2]] {
        fs::write(&image, damaged)?;
        launch(folder, "-Xshare:on")?;
        ensure!(fs::read(&image)? != damaged, "a damaged image was used");
    }
    Ok(())
}
