"""Gradio's own components in the colours of `static/base.css`."""

import gradio as gr

_VARIABLES = {
    "--rg-bg": ("body_background_fill",),
    "--rg-surface": (
        "background_fill_primary",
        "block_background_fill",
        "input_background_fill",
        "button_secondary_background_fill",
        "checkbox_label_background_fill",
    ),
    "--rg-sunken": ("background_fill_secondary", "button_secondary_background_fill_hover"),
    "--rg-border": (
        "border_color_primary",
        "block_border_color",
        "input_border_color",
        "button_secondary_border_color",
    ),
    "--rg-text": ("body_text_color", "button_secondary_text_color"),
    "--rg-muted": ("body_text_color_subdued", "block_title_text_color", "block_label_text_color"),
    "--rg-accent": ("button_primary_background_fill", "button_primary_background_fill_hover"),
    "--rg-on-accent": ("button_primary_text_color",),
}


def theme() -> gr.themes.Base:
    colours = {
        name + mode: f"var({variable})"
        for variable, names in _VARIABLES.items()
        for name in names
        for mode in ("", "_dark")
    }
    base = gr.themes.Base(primary_hue="indigo", neutral_hue="slate", font=[], font_mono=[])
    base.font, base.font_mono = "var(--rg-font)", "var(--rg-mono)"
    return base.set(
        **colours,
        block_radius="var(--rg-radius)",
        block_title_text_size="12.5px",
        block_title_text_weight="550",
        button_border_width="1px",
        button_large_padding="7px 14px",
        button_large_text_size="14px",
        color_accent="var(--rg-accent)",
        input_border_width="1px",
        input_padding="7px 10px",
        layout_gap="12px",
    )
