// The slider that moves the cut-off, and the figures that follow it.

function setUpCutoff(slider) {
  if (!slider) return;
  const show = () => {
    const step = report.cutoffs[slider.valueAsNumber];
    for (const figure of document.querySelectorAll("[data-cutoff]")) {
      figure.textContent = step[figure.dataset.cutoff];
    }
    slider.setAttribute("aria-valuetext", say(_("{flagged} of rows flagged, recall {caught}"), step));
  };
  slider.oninput = show;
  show();
}
