//! The superinstruction tables that `unstack-lab superinstructions` selects from profiles.

cfg_select! {
    feature = "untrained" => {
        pub mod register {
            use crate::handlers::dispatch::define_architecture;
            define_architecture! { Register; }
        }
        pub mod stack {
            use crate::handlers::dispatch::define_architecture;
            define_architecture! { Stack; }
        }
    }
    _ => {
        pub mod register;
        pub mod stack;
    }
}
