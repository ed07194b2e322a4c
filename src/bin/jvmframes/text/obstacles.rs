//! Why `fix` leaves a method alone, with the flags that may help.

use jvmframes::Obstacle;

pub fn reason(obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::OutOfBudget => {
            format!("{obstacle}; raise --method-work, --class-work and --method-memory")
        }
        _ => obstacle.to_string(),
    }
}
