use skillbase::prelude::*;

#[derive(Default)]
struct Notes;

/// Keeps notes.
#[skill(name = "notes")]
impl Notes {
    /// Takes a note, and gives all the notes so far.
    #[tool]
    fn take_note(
        /// What to remember.
        #[param(min_len = 1, max_len = 500)]
        text: String,
        #[inject] call: &CallContext,
    ) -> Result<Vec<String>, ToolError> {
        call.update_skill_data(|notes: &mut Vec<String>| {
            notes.push(text);
            notes.clone()
        })
    }
}
